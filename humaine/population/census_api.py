"""Requests to the US Census API: each with a timeout, and the key kept out of errors and logs."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests
from census.core import APIKeyError, Census, CensusException

from humaine.errors import InputError, option

KEY_VARIABLE = "CENSUS_API_KEY"
_KEY_REMEDY = (
    f"Set {KEY_VARIABLE} to a key from https://api.census.gov/data/key_signup.html, "
    "activated by the link in its email."
)
# These write each URL, and the client puts the key in the URL.
_URL_LOGGERS = ("urllib3.connection", "urllib3.connectionpool")


class CensusApi:
    """One year of one survey, through the ``census`` client."""

    def __init__(
        self, key: str, survey: str, year: int | None, timeout: float, session: requests.Session
    ) -> None:
        self._key = key.strip()
        if not self._key:
            raise InputError(f"The Census API needs a key. {_KEY_REMEDY}")
        if not (self._key.isascii() and self._key.isalnum()):
            raise InputError(f"A Census key has only letters and digits. {_KEY_REMEDY}")
        self._session = _TimedSession(session, timeout)
        self._client = getattr(Census(self._key, session=self._session), survey)
        # Left alone, it asks for each column's type: over a hundred requests where five will do.
        self._client._field_type = lambda *_: str
        self.survey = survey
        self.year = self._client.default_year if year is None else year
        if self.year not in self._client.years:
            years = ", ".join(map(str, sorted(self._client.years)))
            raise InputError(f"There is no {survey} for {year}. Choose one of {years}.")

    def estimates(self, variables: list[str], state_fips: str | None) -> dict[str, Any]:
        """The variables for a state, or for the nation, as the API gave them."""
        geography = {"for": "us:1" if state_fips is None else f"state:{state_fips}"}
        try:
            with self._key_kept_out_of_logs():
                rows = self._client.get(variables, geography, year=self.year)
        except APIKeyError:
            problem = f"The Census API rejected the key. {_KEY_REMEDY}"
        except CensusException as error:
            problem = self._refusal(self._without_key(str(error)))
        # The client indexes into whatever JSON arrives, and so fails in several ways.
        except (ValueError, LookupError, TypeError, AttributeError):
            problem = self._not_a_table()
        except requests.RequestException as error:
            problem = self._no_answer(error)
        else:
            if len(rows) == 1:
                return rows[0]
            problem = (
                f"The Census API has {len(rows) or 'no'} rows for this place in {self.survey} "
                f"{self.year}, where one was expected. Try another year or survey."
            )
        # Raised out here, it is not chained to an error that holds the URL.
        raise InputError(problem)

    def _refusal(self, reply: str) -> str:
        status = self._session.last_status
        if status == 400:
            said = " ".join(reply.split())[:200]
            return f"The Census API refused the query (400): {said!r}. Try another year."
        if status == 404:
            return f"The Census API has no {self.survey} for {self.year} (404). Try another year."
        return f"The Census API failed with status {status}. Try again later."

    def _not_a_table(self) -> str:
        if self._session.last_redirected:
            return (
                "The Census API sent a web page in place of data, as it does when no key "
                f"reaches it. {_KEY_REMEDY}"
            )
        return "The Census API sent something that is not a table. Try again later."

    def _no_answer(self, error: requests.RequestException) -> str:
        if isinstance(error, requests.Timeout):
            return (
                f"The Census API did not answer in {self._session.timeout:g} seconds. "
                f"Try again, or allow longer with {option('timeout')}."
            )
        return f"Cannot reach the Census API ({type(error).__name__}). Check the connection."

    def _without_key(self, text: str) -> str:
        return re.sub(self._key, "(key)", text, flags=re.IGNORECASE)

    @contextmanager
    def _key_kept_out_of_logs(self) -> Iterator[None]:
        def redact(record: logging.LogRecord) -> bool:
            record.msg, record.args = self._without_key(record.getMessage()), ()
            return True

        for name in _URL_LOGGERS:
            logging.getLogger(name).addFilter(redact)
        try:
            yield
        finally:
            for name in _URL_LOGGERS:
                logging.getLogger(name).removeFilter(redact)


class _TimedSession:
    """What the client uses of a session. It sets no timeout, and its errors omit the status."""

    def __init__(self, session: requests.Session, timeout: float) -> None:
        self._session = session
        self.headers = session.headers
        self.timeout = timeout
        self.last_status: int | None = None
        self.last_redirected = False

    def get(self, url: str, params: dict[str, str]) -> requests.Response:
        reply = self._session.get(url, params=params, timeout=self.timeout)
        self.last_status, self.last_redirected = reply.status_code, bool(reply.history)
        return reply
