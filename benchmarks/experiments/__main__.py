"""Rerun the experiments, write their plots, and print the tables behind docs/experiments.md."""

import argparse
import sys
import time
from pathlib import Path

from benchmarks.experiments import plots, studies, tables

IMAGES = Path(__file__).resolve().parents[2] / "docs" / "images"
SIGNALLER = ("tree", "perturbed")
DIAGNOSIS_SEEDS = {"alarm.bif": 20, "win95pts.net": 20, "andes.net": 4}


def run(study: studies.Study) -> studies.Study:
    started = time.process_time()
    study.run()
    print(f"## {study.title}\n\n{tables.gains(study)}\n", flush=True)
    print(f"{study.title}: {time.process_time() - started:.0f} s of CPU", file=sys.stderr)
    return study


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("--images", type=Path, default=IMAGES, help="the folder for the plots")
    folder = parser.parse_args().images
    folder.mkdir(parents=True, exist_ok=True)

    plots.gains([run(studies.random_study(seeds=25))], folder / "experiment-random.png")

    diagnoses = []
    for name, seeds in DIAGNOSIS_SEEDS.items():
        if (path := studies.NETWORKS / name).is_file():
            diagnoses.append(run(studies.diagnosis_study(path, seeds)))
        else:
            print(f"Skipped diagnosis on {name}: it is not in ../shared/models/bn.\n")
    if diagnoses:
        plots.gains(diagnoses, folder / "experiment-diagnosis.png")

    sensors = run(studies.sensor_study(seeds=8))
    plots.gains([sensors], folder / "experiment-sensors.png")
    plots.signal_maps(sensors, SIGNALLER, (0.01, 0.05, 0.2), folder / "experiment-signals.png")
    print(f"## Where signals flow\n\n{tables.signal_flow(sensors, SIGNALLER)}")


if __name__ == "__main__":
    main()
