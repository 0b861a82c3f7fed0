"""Orion and Snap4City, which hold each entity's latest state."""

import json
import time
from datetime import timedelta
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from thermocount.hub import config
from thermocount.hub.live import Cameras
from thermocount.hub.messages import Junk, Line, Window, parse
from thermocount.hub.outputs import crowd_flow
from thermocount.hub.outputs.destination import Letters, Refused, Unreachable
from thermocount.hub.outputs.web import WebDestination
from thermocount.hub.store.alerts import AlertRecord
from thermocount.hub.store.database import Database
from thermocount.hub.store.windows import WindowRecord, latest_lines

_NOT_FOUND, _UNAUTHORIZED, _FORBIDDEN = 404, 401, 403


class _Ngsi(WebDestination):
    holds_state: ClassVar[bool] = True

    def __init__(self, settings: config.Orion | config.Snap4City, cameras: Cameras, database: Database) -> None:
        super().__init__(settings.token if isinstance(settings, config.Orion) else None)
        self._id_prefix, self._cameras, self._database = settings.id_prefix, cameras, database
        self._lines: dict[str, list[str]] = {}
        self._entities = settings.url.rstrip("/").removesuffix("/entities").removesuffix("/v2") + "/v2/entities"
        tenant = {"Fiware-Service": settings.service, "Fiware-ServicePath": settings.service_path}
        self.http.headers.update({name: value for name, value in tenant.items() if value})

    def letters_for_window(self, record: WindowRecord) -> Letters:
        if not record.is_latest:
            return []
        window, camera = record.window, self._cameras.get(record.camera)
        congested = camera.was_congested(window) if camera else None
        gone = self._blank_lines(record.camera)
        self._lines[record.camera], window.lines = list(window.lines), gone | window.lines
        return list(crowd_flow.entities(self._id_prefix, record.camera, window, congested).items())

    def letters_for_alert(self, record: AlertRecord) -> Letters:
        """A silent camera sends no window that would replace its figures."""
        if record.kind != "silent" or not record.camera:
            return []
        now, lines = record.alert.timestamp, self._blank_lines(record.camera)
        nothing = Window(start=now - timedelta(seconds=1), end=now, coverage=0, lines=lines)
        return list(crowd_flow.entities(self._id_prefix, record.camera, nothing, None).items())

    def _blank_lines(self, camera: str) -> dict[str, Line]:
        """Those whose figures stand at present. The last window may be from before a restart, or not committed yet."""
        return dict.fromkeys([*latest_lines(self._database, camera), *self._lines.get(camera, [])], Line())


class Orion(_Ngsi):
    def __init__(self, settings: config.Orion, cameras: Cameras, database: Database) -> None:
        super().__init__(settings, cameras, database)
        self._absent: dict[str, set[str]] = {}

    def deliver(self, subject: str, payload: str) -> None:
        attributes = json.loads(payload)
        known = crowd_flow.known(attributes)
        unknown = attributes.keys() - known.keys()
        # The schema allows no null, and an upsert leaves what it does not name. So those go first.
        for name in sorted(unknown - self._absent.pop(subject, set())):
            address = f"{self._entities}/{subject}/attrs/{name}"
            self.request("DELETE", address, also_fine=[_NOT_FOUND], params={"type": crowd_flow.TYPE})
        entity = json.dumps({"id": subject, "type": crowd_flow.TYPE, **known})
        self.send_json("POST", self._entities, entity, params={"options": "upsert"})
        self._absent[subject] = unknown


class _Grant(Struct):
    access_token: Annotated[str, Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: float = 60


class Snap4City(_Ngsi):
    """The schema allows no null, and here no attribute can be deleted. An unknown figure is left as it stands."""

    def __init__(self, settings: config.Snap4City, cameras: Cameras, database: Database) -> None:
        super().__init__(settings, cameras, database)
        self._settings, self._token_until_s = settings, 0.0
        self._keys = {name: key.get_secret_value() for name, key in (("k1", settings.k1), ("k2", settings.k2)) if key}

    def deliver(self, subject: str, payload: str) -> None:
        known = crowd_flow.known(json.loads(payload))
        if not crowd_flow.counts_people(known):
            return  # New dates alone would make the last count pass for this window's.
        dated = {"metadata": {"TimeInstant": known["dateObserved"]}}
        payload = json.dumps({name: attribute | dated for name, attribute in known.items()})
        address = f"{self._entities}/{subject}/attrs"
        query = {"type": crowd_flow.TYPE, "elementid": subject, **self._keys}
        if time.monotonic() < self._token_until_s:
            stale = (_UNAUTHORIZED, _FORBIDDEN)
            if self.send_json("PATCH", address, payload, params=query, also_fine=stale) not in stale:
                return
        self._log_in()
        self.send_json("PATCH", address, payload, params=query)

    def _log_in(self) -> None:
        settings = self._settings
        form = {"grant_type": "password", "client_id": settings.client_id, "username": settings.username}
        form["password"] = settings.password.get_secret_value()
        self._token_until_s = 0
        self.http.headers.pop("Authorization", None)
        try:
            _, body = self.request("POST", settings.token_url, data=form)
            grant = parse(body, _Grant)
        except (Refused, Junk) as error:
            raise Unreachable(f"the login failed with {error if isinstance(error, Refused) else 'no token'}") from None
        self.http.headers["Authorization"] = f"Bearer {grant.access_token}"
        self._token_until_s = time.monotonic() + 0.9 * grant.expires_in
