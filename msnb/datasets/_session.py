"""One connection to a host that limits how fast it may be asked."""

from requests import Session
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from msnb.parallel import announce

BACKOFF = 1.0  # seconds, doubled at each refusal
LONGEST_WAIT = 300


class _AnnouncedRetry(Retry):
    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        asked = self.get_retry_after(response) if response else None
        wait = asked or self.get_backoff_time()
        if wait > LONGEST_WAIT:
            raise ConnectionError(f"the host asks for a pause of {wait / 60:.0f} minutes")
        if wait >= 1:
            announce(f"The host is busy. Trying again in {wait:.0f} s.")
        super().sleep(response)


def patient_session() -> Session:
    """A session that waits out a busy host, but gives up soon on one that is out of reach."""
    retry = _AnnouncedRetry(
        total=7,
        connect=0,
        read=2,
        other=0,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=BACKOFF,
        raise_on_status=False,
    )
    session = Session()
    for scheme in ("https://", "http://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session
