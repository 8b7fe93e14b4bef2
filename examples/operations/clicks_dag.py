"""Fits clicks.yaml every week on the last four, and applies that fit to each new day. For Airflow 3."""

import json
import os
import subprocess
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from airflow.sdk import CronDataIntervalTimetable, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

ROOT = Path(os.environ.get("CLICKS_ROOT", "/srv/clicks"))
RECIPE = Path(__file__).with_name("clicks.yaml")
START = datetime(2026, 1, 5, tzinfo=UTC)
RETRIES = {"retries": 3, "retry_delay": timedelta(minutes=10)}

NO_ROWS = 99
# The recipe or the data is at fault, so another try would end the same way.
HOPELESS = {2, 3, 4}


def featmill(*arguments: str | Path) -> dict[str, Any]:
    """Runs a command, and returns its summary, which Airflow keeps as the task's XCom."""
    done = subprocess.run(["featmill", *arguments], capture_output=True, text=True, check=False)
    print(done.stderr)
    if done.returncode == NO_ROWS:
        raise AirflowSkipException("the input has no rows")
    if done.returncode in HOPELESS:
        raise AirflowFailException(done.stderr)
    # Any other failure is retried: a disk, a signal, or another run that holds the output.
    done.check_returncode()
    summary: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
    return summary


def logical_day() -> date:
    return date.fromisoformat(get_current_context()["ds"])


def sunday_before(day: date) -> date:
    """A fit is named after its last day. No day is applied to a fit that learned from it, in a backfill either."""
    return day - timedelta(days=day.isoweekday())


@dag(schedule="0 3 * * 1", start_date=START, default_args=RETRIES)
def clicks_fit() -> None:
    @task
    def fit() -> dict[str, Any]:
        until = sunday_before(logical_day())
        variables = ["--var", f"events={ROOT / 'events'}", "--var", f"until={until}"]
        return featmill("run", RECIPE, *variables, "--output", ROOT / f"fits/{until}")

    fit()


# With this timetable, `ds` is the day that has just ended.
@dag(schedule=CronDataIntervalTimetable("0 2 * * *", timezone="UTC"), start_date=START, default_args=RETRIES)
def clicks_apply() -> None:
    @task
    def apply() -> dict[str, Any]:
        day = logical_day()
        paths = ["--input", str(ROOT / f"events/day={day}"), "--output", str(ROOT / f"features/day={day}")]
        return featmill("apply", ROOT / f"fits/{sunday_before(day)}", *paths, "--skip-if-empty")

    apply()


clicks_fit()
clicks_apply()
