#!/bin/sh
# Fuzzes one parser: run.sh model|regression|classic|operators|run_file [SECONDS]
# Needs `cargo install --locked cargo-fuzz`; run_file also needs `mixwell` on the PATH, for its seeds.
set -eu
cd "$(dirname "$0")"
target=$1
corpus=corpus/$target
mkdir -p "$corpus"

if [ "$target" = run_file ]; then
    printf 'y,g\n1,a\n2,b\n4,a\n' > corpus/data.csv
    echo 's ~ exponential(1); e[g] ~ normal(0, s); y ~ normal(e[g], 1)' > corpus/model.mw
    small="sample corpus/model.mw corpus/data.csv --seed 1 --chains 2 --draws 4 --force"
    mixwell $small --out "$corpus/default" > /dev/null
    mixwell $small --out "$corpus/explicit" --sampler "metropolis auto" > /dev/null
else
    awk -v corpus="$corpus" '{ printf "%s", $0 > (corpus "/seed-" NR) }' "seeds/$target.txt"
fi

cargo fuzz run --fuzz-dir . --dev --sanitizer none "$target" -- \
    -max_total_time="${2:-600}" -timeout=60 -print_final_stats=1
