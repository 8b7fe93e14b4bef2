"""Runs clicks_dag.py under real Airflow on made-up events, and checks what Airflow recorded.

python3 examples/operations/try_airflow.py path/to/featmill [--venv FOLDER]
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import tempfile
import venv
from datetime import date, timedelta
from pathlib import Path

AIRFLOW = "apache-airflow==3.4.1"
ROWS = 200
MONDAY = date(2026, 2, 2)
EMPTY_DAY = MONDAY + timedelta(days=1)
BROKEN_DAY = MONDAY + timedelta(days=2)


def write_events(folder: Path) -> None:
    draw = random.Random(1)
    for day in (BROKEN_DAY - timedelta(days=back) for back in range(31)):
        lines = ["event_id,site,device,price,clicked"]
        for row in range(0 if day == EMPTY_DAY else ROWS):
            price = "cheap" if day == BROKEN_DAY else f"{draw.random():.2f}"
            site, device = draw.randrange(40), draw.choice(["phone", "desk"])
            lines.append(f"e{day:%j}-{row},s{site},{device},{price},{draw.randrange(2)}")
        (folder / f"day={day}").mkdir(parents=True)
        (folder / f"day={day}/events.csv").write_text("\n".join(lines) + "\n")


def try_dags(featmill: Path, tools: Path, scratch: Path) -> None:
    write_events(scratch / "events")
    environment = os.environ | {
        "PATH": os.pathsep.join([str(featmill.parent), str(tools), os.environ["PATH"]]),
        "CLICKS_ROOT": str(scratch),
        "AIRFLOW_HOME": str(scratch),
        "AIRFLOW__CORE__DAGS_FOLDER": str(Path(__file__).resolve().parent),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    }
    # A database that the caller's own Airflow uses must not be touched.
    environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = f"sqlite:///{scratch}/airflow.db"
    subprocess.run([tools / "airflow", "db", "migrate"], env=environment, check=True, capture_output=True)
    database = sqlite3.connect(scratch / "airflow.db")
    for dag, day, state, rows in [
        ("clicks_fit", MONDAY, "success", 28 * ROWS),
        ("clicks_apply", MONDAY, "success", ROWS),
        ("clicks_apply", EMPTY_DAY, "skipped", None),
        ("clicks_apply", BROKEN_DAY, "failed", None),
    ]:
        command: list[str | Path] = [tools / "airflow", "dags", "test", dag, str(day)]
        log = subprocess.run(command, env=environment, check=False, capture_output=True, text=True)
        recorded = database.execute(
            """select t.state, t.try_number, x.value from dag_run r join task_instance t using (dag_id, run_id)
               left join xcom_v2 x on (x.task_instance_id, x.key) = (t.id, 'return_value')
               where r.dag_id = ? and date(r.logical_date) = ?""",
            (dag, str(day)),
        ).fetchall()
        got = [(ended, tries, xcom and json.loads(xcom)["rows"]) for ended, tries, xcom in recorded]
        if got != [(state, 1, rows)]:
            raise SystemExit(f"{log.stdout}{log.stderr}\n{dag} on {day}: wanted {state}, and got {recorded}")
        print(f"{dag} on {day}: {state} at the first try, XCom {recorded[0][2]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("featmill", type=Path)
    parser.add_argument("--venv", type=Path, help="where to install Airflow, to use it again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        tools = (arguments.venv or Path(scratch, "venv")).resolve() / "bin"
        if not (tools / "airflow").exists():
            venv.create(tools.parent, with_pip=True)
            subprocess.run([tools / "pip", "install", "--quiet", AIRFLOW], check=True)
        try_dags(arguments.featmill.resolve(), tools, Path(scratch))


if __name__ == "__main__":
    main()
