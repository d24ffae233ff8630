"""A run is one script, model and dataset, with the participants who met it."""

import hmac
import itertools
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, insert, or_, select, update

from interrolang.errors import InterroLangError, SetupError
from interrolang.phrasing import listing
from interrolang.store.database import Database, StoreError
from interrolang.store.record import Record, storable
from interrolang.store.schema import participants, runs, turns

PROLIFIC = {"PROLIFIC_PID": "prolific_pid", "STUDY_ID": "prolific_study", "SESSION_ID": "prolific_session"}
_MUST_NOT_CHANGE = {
    "script_hash": "the script",
    "model_revision": "the model",
    "data_hash": "the data",
    "items": "the items",
}


class AlreadyEnrolledError(InterroLangError):
    """Another browser holds this Prolific id."""


@dataclass(frozen=True)
class Run:
    database: Database
    id: int
    simulated: bool
    secret: str

    @property
    def cookie_name(self) -> str:
        """A browser sends its cookies to every port of a host, where other studies may run."""
        return f"study-{self._signed('cookie')[-8:]}"

    def new_token(self) -> str:
        """Signed, so that nothing has to be stored before a visitor has consented."""
        return self._signed(secrets.token_hex(16))

    def issued(self, token: str) -> bool:
        return hmac.compare_digest(token.encode(), self._signed(token.partition(".")[0]).encode())

    def _signed(self, nonce: str) -> str:
        return f"{nonce}.{hmac.new(self.secret.encode(), nonce.encode(), 'sha256').hexdigest()[:32]}"

    def participant(self, token: str) -> Any:
        found = self.database.rows(select(participants).filter_by(run=self.id, token=storable(token)))
        return found[0] if found else None

    def returning(self, link: Mapping[str, str]) -> Any:
        """The participant who came by this very link from Prolific."""
        with self.database.transaction() as connection:
            return self._returning(connection, link)

    def _returning(self, connection: Connection, link: Mapping[str, str]) -> Any:
        ids = prolific_ids(link)
        of_person = select(participants).filter_by(run=self.id, prolific_pid=ids["prolific_pid"])
        found = connection.execute(of_person).first() if ids["prolific_pid"] else None
        if found and any(getattr(found, column) != value for column, value in ids.items()):
            raise AlreadyEnrolledError("You have already started this study. Please open the link that you first used.")
        return found

    def enrol(
        self,
        token: str,
        link: Mapping[str, str],
        condition_at: Callable[[int], str],
        now: float,
        abandoned_before: float = 0,
    ) -> Any:
        """Gives the first free place. Whoever is unfinished and was last seen before that time holds none."""
        with self.database.transaction() as connection:
            # Writing to the run's row makes enrolments wait for each other.
            if not connection.execute(update(runs).filter_by(secret=self.secret).values(changed_at=now)).rowcount:
                raise StoreError("This study was replaced by a changed one. Stop this server.")
            by_token = select(participants).filter_by(run=self.id, token=token)
            if known := connection.execute(by_token).first() or self._returning(connection, link):
                return known
            holds_place = or_(participants.c.finished_at.is_not(None), participants.c.seen_at >= abandoned_before)
            taken = set(connection.scalars(select(participants.c.place).filter_by(run=self.id).where(holds_place)))
            place = next(place for place in itertools.count() if place not in taken)
            connection.execute(
                insert(participants).values(
                    id=f"{'simulated' if self.simulated else 'p'}-{secrets.token_hex(5)}",
                    run=self.id,
                    token=token,
                    place=place,
                    condition=condition_at(place),
                    position=0,
                    started_at=now,
                    seen_at=now,
                    **prolific_ids(link),
                )
            )
            return connection.execute(by_token).one()

    def record(self, participant: Any) -> Record:
        return Record(self.database, participant.id)

    def first_answer(self, key: str) -> Any:
        of_run = select(turns).join(participants).where(participants.c.run == self.id, turns.c.answer_key == key)
        return next(iter(self.database.rows(of_run.order_by(turns.c.asked_at).limit(1))), None)


def prolific_ids(link: Mapping[str, str]) -> dict[str, str | None]:
    given = {name.upper(): storable(value.strip()[:200]) for name, value in link.items()}
    # Prolific's own preview leaves its placeholders unfilled.
    filled = {name: value for name, value in given.items() if value and not value.startswith("{{")}
    return {column: filled.get(name) for name, column in PROLIFIC.items()}


def open_run(
    database: Database, study: str, script: str, setup: dict[str, Any], simulated: bool = False, replace: bool = False
) -> Run:
    """Refuses a run that has changed since it got participants. `replace` drops an earlier dry run."""
    with database.transaction() as connection:
        run = connection.execute(select(runs).filter_by(study=study, simulated=simulated)).first()
        changed = [name for key, name in _MUST_NOT_CHANGE.items() if run and run.setup.get(key) != setup.get(key)]
        if run and (changed or (simulated and replace)):
            if connection.execute(select(participants).filter_by(run=run.id)).first() and not (simulated and replace):
                way_out = "Add --replace to drop that dry run" if simulated else "Undo the change, rename the script"
                raise SetupError(
                    f"{database.name} holds data of {study}, and {listing(changed)} changed since it was collected."
                    f" {way_out}, or use another --db."
                )
            connection.execute(delete(runs).filter_by(id=run.id))
            run = None
        if run is None:
            values = {"study": study, "simulated": simulated, "script": script, "setup": setup}
            new = insert(runs).values(**values, secret=secrets.token_hex(32), changed_at=time.time())
            run = connection.execute(new.returning(runs)).one()
    return Run(database, run.id, simulated, run.secret)


def remove_participant(database: Database, name: str) -> list[str]:
    """Deletes all that is stored of a pseudonym or a Prolific id, and gives the pseudonyms."""
    named = or_(participants.c.id == name, participants.c.prolific_pid == name)
    removed = [row.id for row in database.rows(delete(participants).where(named).returning(participants.c.id))]
    if not removed:
        raise SetupError(f"{database.name} holds no participant {name}.")
    return removed
