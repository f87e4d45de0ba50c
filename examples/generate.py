"""Writes every example's data file again. Needs only the standard library."""

import csv
import math
from collections.abc import Callable, Iterator
from itertools import permutations
from pathlib import Path
from random import Random

HERE = Path(__file__).parent
Rows = Iterator[dict[str, object]]


def inv_logit(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def poisson(rng: Random, mean: float) -> int:
    count, elapsed = 0, rng.expovariate(1)
    while elapsed < mean:
        count, elapsed = count + 1, elapsed + rng.expovariate(1)
    return count


def collinear(rng: Random) -> Rows:
    for _ in range(100):
        i0 = rng.gauss(0, 1)
        i1 = i0 + rng.gauss(0, 0.1)
        yield {"i0": i0, "i1": i1, "t": 0.5 + 2.5 * i0 - 0.5 * i1 + rng.gauss(0, 0.1)}


def iris(rng: Random) -> Rows:
    """Keeps the measurements, which are real, and draws the noise columns."""
    for flower in csv.DictReader((HERE / "iris/iris.csv").read_text().splitlines()):
        noise = {f"V{j}": rng.gauss(0, 1) for j in range(1, 26)}
        yield noise | {name: cell for name, cell in flower.items() if name not in noise}


def groups(rng: Random) -> Rows:
    for school in range(1, 25):
        funding = rng.gauss(0, 1)
        level = rng.gauss(50 + 3 * funding, 4)
        for _ in range(rng.randint(2, 20)):
            hours = rng.randint(0, 10)
            score = rng.gauss(level + 1.5 * hours, 8)
            yield {"school": f"S{school:02}", "funding": funding, "hours": hours, "score": score}


def slopes(rng: Random) -> Rows:
    for plant in range(1, 21):
        shared, own = rng.gauss(0, 1), rng.gauss(0, 1)
        start, rate = 12 + 2 * shared, 3 + 0.6 * (0.6 * shared + 0.8 * own)
        for week in range(6):
            yield {"plant": plant, "week": week, "height": rng.gauss(start + rate * week, 1.5)}


def counts(rng: Random) -> Rows:
    for _ in range(250):
        hours, bait = rng.randint(1, 8), rng.choice(["lure", "worm"])
        mean = hours * math.exp(-0.2 + 0.7 * (bait == "worm")) * rng.gammavariate(4, 1 / 4)
        caught = 0 if rng.random() < 0.3 else poisson(rng, mean)
        yield {"hours": hours, "bait": bait, "caught": caught}


def survival(rng: Random) -> Rows:
    for _ in range(200):
        load = rng.uniform(20, 60)
        life = rng.weibullvariate(math.exp(6 - 0.03 * (load - 40)), 1.8)
        watched = rng.uniform(200, 900)
        state = "failed" if life < watched else "running"
        yield {"load": load, "hours": min(life, watched), "state": state}


def ordinal(rng: Random) -> Rows:
    for _ in range(300):
        dose, chance = rng.choice([0, 1, 2, 4]), rng.random()
        level = sum(chance > inv_logit(cut - 0.6 * dose) for cut in (-0.5, 1, 2.5))
        yield {"dose": dose, "relief": ["none", "slight", "good", "complete"][level]}


def mixture(rng: Random) -> Rows:
    for _ in range(400):
        mean, sd = rng.choices([(10, 1), (16, 1.5), (24, 2)], [0.5, 0.3, 0.2])[0]
        yield {"length": rng.gauss(mean, sd)}


def series(rng: Random) -> Rows:
    level, shock = 5.0, 0.0
    for _ in range(300):
        earlier, shock = shock, rng.gauss(0, 1)
        level = 5 + 0.7 * (level - 5) + 0.4 * earlier + shock
        yield {"level": level}


def process(rng: Random) -> Rows:
    for x in sorted(rng.uniform(0, 10) for _ in range(30)):
        yield {"x": x, "y": rng.gauss(math.sin(x) + 0.5 * math.cos(x / 2), 0.25)}


def curve(rng: Random) -> Rows:
    for dose in [0, 0.5, 1, 2, 4, 8, 16, 32] * 5:
        yield {"dose": dose, "effect": rng.gauss(2 + 10 * dose / (3 + dose), 0.8)}


def matches(rng: Random) -> Rows:
    teams = ["Ash", "Beech", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Oak"]
    strength = {team: rng.gauss(0, 1) for team in teams}
    for home, away in list(permutations(teams, 2)) * 3:
        won = rng.random() < inv_logit(0.4 + strength[home] - strength[away])
        yield {"home": home, "away": away, "result": "won" if won else "lost"}


def change(rng: Random) -> Rows:
    for week in range(1, 61):
        yield {"week": week, "count": poisson(rng, 6 if week <= 25 else 3)}


def doses(rng: Random) -> Rows:
    for subject in range(1, 7):
        volume = rng.lognormvariate(3, 0.3)
        for hour in [0, 0.5, 1, 2, 4, 8, 12, 13, 16, 24]:
            waits = [hour - given for given in (0, 12) if given < hour]
            blood = sum(100 * 1.2 * (math.exp(-0.2 * t) - math.exp(-1.2 * t)) for t in waits)
            level = "" if hour in (0, 12) else blood / volume * rng.lognormvariate(0, 0.15)
            yield {"subject": subject, "hour": hour, "dose": 100 * (level == ""), "level": level}


PLOTS = {f"{'ABCDEF'[i]}{j + 1}": (i, j) for i in range(6) for j in range(6)}


def fields(rng: Random) -> Rows:
    for field, (i, j) in PLOTS.items():
        soil = math.sin(i / 2) + math.cos(j / 2)
        for _ in range(3):
            height = rng.gauss(0, 1)
            rain = rng.gauss(0.6 * height, 1)
            crop = rng.gauss(10 + soil + 0.8 * rain, 0.7)
            recorded = rain if rng.random() > 0.15 else ""
            yield {"field": field, "height": height, "rain": recorded, "yield": crop}


def neighbours(_: Random) -> Rows:
    for field, place in PLOTS.items():
        yield {"field": field} | {it: int(math.dist(place, at) == 1) for it, at in PLOTS.items()}


def trial(rng: Random) -> Rows:
    for clinic in range(1, 21):
        level = rng.gauss(-0.3, 0.7)
        for _ in range(rng.randint(15, 45)):
            arm, age = rng.choice(["control", "low", "standard"]), rng.randint(25, 85)
            gain = {"control": 0, "low": 0.5, "standard": 1.1}[arm]
            recovered = int(rng.random() < inv_logit(level + gain - 0.04 * (age - 55)))
            yield {"clinic": f"C{clinic:02}", "arm": arm, "age": age, "recovered": recovered}


SPECIES = ["chaffinch", "greenfinch", "blue_tit", "great_tit", "robin", "thrush", "wren", "dipper"]


def birds(rng: Random) -> Rows:
    """One nest a row, with a response for each of many families."""
    pairs = [rng.gauss(0, 1) for _ in SPECIES[::2]]
    kinds = {it: 0.8 * pairs[i // 2] + rng.gauss(0, 0.6) for i, it in enumerate(SPECIES)}
    sites = {f"W{i:02}": rng.gauss(0, 1) for i in range(1, 13)}
    for _ in range(160):
        species, (site, forage) = rng.choice(SPECIES), rng.sample(list(sites), 2)
        month, size = rng.randint(1, 12), rng.gauss(0, 1)
        place = (sites[site] + sites[forage]) / 2
        mass = 20 + 2 * size + kinds[species] + place + math.cos(month / 2) + rng.gauss(0, 1)
        eggs, chance = rng.randint(4, 10), inv_logit(0.3 + 0.5 * size + rng.gauss(0, 0.8))
        diet = [rng.gammavariate(4 * math.exp(slope * size), 1) for slope in (0, 0.4, -0.3)]
        meals = rng.choices(range(3), diet, k=12)
        seeds, insects = (round(it / sum(diet), 3) for it in diet[:2])
        found = rng.randint(1, 3)
        fledged = found + rng.weibullvariate(12 * math.exp(-0.2 * size), 2)
        yield {
            "species": species,
            "site": site,
            "forage": forage,
            "habitat": "wood" if site < "W07" else "hedge",
            "month": month,
            "size": size,
            "mass": mass,
            "eggs": eggs,
            "hatched": sum(rng.random() < chance for _ in range(eggs)),
            "cover": rng.choices([0, 1, rng.betavariate(4 + math.exp(size), 4)], [1, 1, 8])[0],
            "mites": rng.lognormvariate(0.4 * size, 0.6) * (rng.random() < 0.7),
            "latency": 0.3 + rng.lognormvariate(-0.7 + 0.2 * size, 0.5),
            "heading": rng.vonmisesvariate(math.pi + 2 * math.atan(0.3 * size), 4) - math.pi,
            **{name: meals.count(i) for i, name in enumerate(["seeds", "insects", "fruit"])},
            "p_seeds": seeds,
            "p_insects": insects,
            "p_fruit": 1 - seeds - insects,
            "found": found,
            "last_seen": found + 3 * int((fledged - found) / 3),
            "fledged": fledged,
        }


def kinship(_: Random) -> Rows:
    for i, species in enumerate(SPECIES):
        alike = {it: 1 if i == j else 0.64 * (i // 2 == j // 2) for j, it in enumerate(SPECIES)}
        yield {"species": species, **alike}


def epidemic(rng: Random) -> Rows:
    for town, people, seed in (("Ash", 5000, 5.0), ("Elm", 20000, 10.0), ("Oak", 8000, 4.0)):
        new, healthy, ill = seed, people - seed, seed
        for day in range(1, 41):
            cases = poisson(rng, rng.gammavariate(20, new / 20))
            yield {"town": town, "people": people, "day": day, "cases": cases}
            new = healthy * (1 - math.exp(-0.45 * ill / people))
            healthy, ill = healthy - new, 0.8 * ill + new


def write(example: Callable[[Random], Rows], folder: str = "") -> None:
    name = example.__name__
    rows = list(example(Random(name)))
    with (HERE / (folder or name) / f"{name}.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(round(x, 4) if isinstance(x, float) else x for x in row.values())


if __name__ == "__main__":
    for example in (
        *(collinear, iris, groups, slopes, counts, survival),
        *(ordinal, mixture, series, process, curve, matches, change, doses, fields, trial),
        *(birds, epidemic),
    ):
        write(example)
    write(neighbours, "fields")
    write(kinship, "birds")
