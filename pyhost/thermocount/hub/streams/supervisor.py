"""Shares the streams among workers, hands what they count to the hub, and replaces a worker that is lost."""

import functools
import json
import sqlite3
import threading
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Self

from thermocount import extras
from thermocount.hub.streams.jobs import jobs_for
from thermocount.hub.streams.ledger import Ledger
from thermocount.hub.streams.processes import ThisMachine
from thermocount.hub.streams.protocol import Checkpoint, Job, Machines, Message, Report, WorkerLost
from thermocount.progress import say

if TYPE_CHECKING:
    from thermocount.hub.config import Config
    from thermocount.hub.intake import Intake

_COLLECT_S = 0.1
_RESTART_S = 1


class Streams:
    """Counts from entering to leaving."""

    def __init__(self, config: "Config", intake: "Intake") -> None:
        self._config, self._intake = config, intake
        self._stopping = threading.Event()
        self._problems: dict[str, str | None] = {}

    def __enter__(self) -> Self:
        # In order of model, so that dealing them out spreads the costly ones.
        jobs = sorted(jobs_for(self._config.streams), key=lambda job: job.model or "")
        with ExitStack() as stack:
            self._ledger = stack.enter_context(closing(Ledger(self._config.folder / "streams.db")))
            machines = stack.enter_context(closing(self._machines()))
            saved = self._ledger.checkpoints()
            self._checkpoints = {job.id: self._first_checkpoint(job, saved.get(job.id, Checkpoint())) for job in jobs}
            self._send_kept(self._ledger.unconfirmed())
            workers = min(len(jobs), self._config.workers or machines.cores)
            for index in range(workers):
                thread = threading.Thread(target=self._supervise, args=(machines, jobs[index::workers]), daemon=True)
                thread.start()
                stack.callback(thread.join)
            stack.callback(self._stopping.set)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _machines(self) -> Machines:
        if not self._config.cluster:
            return ThisMachine()
        extras.require("cluster")
        from thermocount.hub.streams.cluster import Cluster

        return Cluster(self._config.cluster.address)

    def _first_checkpoint(self, job: Job, saved: Checkpoint) -> Checkpoint:
        window, alert = (self._intake.last_sequence(job.id, kind) for kind in ("window", "alert"))
        # The database is ahead only if streams.db was lost, or restored from an older copy.
        if window > saved.last_window:
            saved = saved._replace(last_window=window, open_window="")
        return saved._replace(last_alert=max(alert, saved.last_alert))

    def _supervise(self, machines: Machines, jobs: list[Job]) -> None:
        while not self._stopping.is_set():
            try:
                with closing(machines.start([(job, self._checkpoints[job.id]) for job in jobs])) as worker:
                    while not self._stopping.wait(_COLLECT_S):
                        self._deliver(worker.collect(last=False))
                    self._deliver(worker.collect(last=True))
            except (WorkerLost, OSError) as cause:
                problem = f"Its worker was lost, and another is starting. {cause}"[:300]
                self._deliver(Report([Message.status(job, "stale", problem) for job in jobs], {}))
                self._stopping.wait(_RESTART_S)
        self._deliver(Report([Message.status(job, "offline") for job in jobs], {}))

    def _deliver(self, report: Report) -> None:
        self._checkpoints.update(report.checkpoints)
        try:
            self._send_kept(self._ledger.record(report))
            rest = [message for message in report.messages if not message.must_arrive]
            self._tell("streams.db", None)
        except sqlite3.Error as error:
            # A full disk must not silence the warnings.
            rest = report.messages
            self._tell("streams.db", f"{error}. Counts go on, but a restart would lose the open windows.")
        for message in rest:
            self._intake.take(*message)
            if message.kind == "status":
                self._tell(f'Stream "{message.camera}"', json.loads(message.text)["problem"])

    def _send_kept(self, kept: list[tuple[int, Message]]) -> None:
        for number, message in kept:
            self._intake.take(*message, done=functools.partial(self._ledger.confirm, number))

    def _tell(self, subject: str, problem: str | None) -> None:
        if problem and problem != self._problems.get(subject):
            say(f"{subject}: {problem}")
        self._problems[subject] = problem
