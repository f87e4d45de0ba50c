/* Passes serialised requests to the Rust library, in crates/r, and its replies back. */

#include <stdbool.h>

#include <R.h>
#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <Rinternals.h>

typedef bool (*watcher)(void *, double, double, double);
void *mixwell_ask(const Rbyte *request, size_t length, watcher watch, void *context, size_t *size);
void mixwell_take(void *reply, Rbyte *to);

struct session {
    SEXP show;
    double draws, total, warmup;
    bool stopped;
};

static void report(void *context) {
    struct session *session = context;
    R_CheckUserInterrupt();
    if (Rf_isNull(session->show)) return;
    SEXP draws = PROTECT(Rf_ScalarReal(session->draws));
    SEXP total = PROTECT(Rf_ScalarReal(session->total));
    SEXP warmup = PROTECT(Rf_ScalarReal(session->warmup));
    Rf_eval(PROTECT(Rf_lang4(session->show, draws, total, warmup)), R_GlobalEnv);
    UNPROTECT(4);
}

/* An interrupt is a long jump, which must end here and not pass through Rust. */
static bool watch(void *context, double draws, double total, double warmup) {
    struct session *session = context;
    session->draws = draws;
    session->total = total;
    session->warmup = warmup;
    session->stopped = session->stopped || !R_ToplevelExec(report, session);
    return session->stopped;
}

/* A list of the reply, and whether it was interrupted. */
static SEXP ask(SEXP request, SEXP show) {
    struct session session = {.show = show};
    size_t size;
    SEXP both = PROTECT(Rf_allocVector(VECSXP, 2));
    void *reply = mixwell_ask(RAW(request), XLENGTH(request), watch, &session, &size);
    mixwell_take(reply, RAW(SET_VECTOR_ELT(both, 0, Rf_allocVector(RAWSXP, size))));
    SET_VECTOR_ELT(both, 1, Rf_ScalarLogical(session.stopped));
    UNPROTECT(1);
    return both;
}

void attribute_visible R_init_mixwell(DllInfo *dll) {
    static const R_CallMethodDef calls[] = {{"C_ask", (DL_FUNC)&ask, 2}, {NULL, NULL, 0}};
    R_registerRoutines(dll, NULL, calls, NULL, NULL);
    R_useDynamicSymbols(dll, FALSE);
}
