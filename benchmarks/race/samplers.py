"""Running each sampler on a problem: four chains of a thousand draws, on all cores."""

import json
import os
import subprocess
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from problems import Array, Problem

CHAINS = 4
DRAWS = 1000
CORES = min(CHAINS, os.cpu_count() or 1)


@dataclass
class Result:
    draws: Array
    """By chain, draw and element."""
    seconds: float
    divergences: int


def elements(problem: Problem, by_name: Mapping[str, Array]) -> Array:
    shaped = [np.reshape(np.asarray(by_name[v]), (CHAINS, DRAWS, -1)) for v in problem.variables]
    return np.concatenate(shaped, axis=-1)


def mixwell(binary: Path, problem: Problem, folder: Path, seed: int) -> Result:
    """The clock covers the whole process, from reading the table to printing the verdict."""
    run, exported = folder / f"{seed}.run", folder / f"{seed}.csv"
    command = [str(binary), "sample", str(folder / "model.mw"), str(folder / "data.csv")]
    command += [f"--out={run}", f"--seed={seed}", f"--chains={CHAINS}", f"--draws={DRAWS}"]
    began = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    subprocess.run([binary, "export", run, exported], capture_output=True, check=True)
    table = pd.read_csv(exported)
    by_name = {v: table.filter(regex=rf"^{v}(\[|$)").to_numpy() for v in problem.variables}
    return Result(elements(problem, by_name), seconds, int(table["divergent__"].sum()))


def peer(name: str, problem: Problem, folder: Path, seed: int) -> Result:
    """The clock covers the sampling call alone: not imports, data, compilation or diagnostics."""
    if name.startswith("stan"):
        return stan(problem, folder, seed, "dense_e" if name == "stan-dense" else "diag_e")
    return nutpie(problem, seed, "low_rank" if name == "nutpie-low-rank" else "diag")


def stan(problem: Problem, folder: Path, seed: int, metric: str) -> Result:
    import stanli

    program = folder / "model.stan"
    program.write_text(problem.stan)
    compiled = stanli.Model(stan_file=program, data=problem.stan_data(), fast_math=True)
    settings = {"chains": CHAINS, "samples": DRAWS, "parallel_chains": CORES, "refresh": 0}
    began = time.perf_counter()
    fit = compiled.sample(seed=seed, metric=metric, **settings)
    seconds = time.perf_counter() - began
    return Result(elements(problem, fit), seconds, int(np.sum(fit.divergences)))


def nutpie(problem: Problem, seed: int, adaptation: str) -> Result:
    """nutpie takes its gradients from stanli's runtime, in place of a BridgeStan library."""
    import nutpie as sampler
    import stanli
    from nutpie.compile_stan import CompiledStanModel

    runtime = sampler._lib.StanLibrary(str(stanli._runtime_lib_path()))
    data = problem.stan_data()
    data["__stanli"] = {
        "name": "bench",
        "mir": stanli.stan_to_mir(problem.stan),
        "build_id": stanli.build_id(),
    }
    bound = sampler._lib.StanModel(runtime, {}, {}, {}, seed, json.dumps(data), None)
    compiled = CompiledStanModel(
        model=bound, library=runtime, code=problem.stan, data=None, dims={}, _coords={}
    )
    settings = {"chains": CHAINS, "draws": DRAWS, "cores": CORES, "adaptation": adaptation}
    began = time.perf_counter()
    trace = sampler.sample(compiled, seed=seed, save_warmup=False, progress_bar=False, **settings)
    seconds = time.perf_counter() - began
    divergences = int(trace.sample_stats["diverging"].sum())
    return Result(elements(problem, trace.posterior), seconds, divergences)
