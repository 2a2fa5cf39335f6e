"""All the triples of a SPARQL endpoint. Many cut their results silently, so each is held against a count."""

from __future__ import annotations

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from graphwright.graph_tools.addresses import secrets_for, told
from graphwright.graph_tools.errors import InputError
from graphwright.graph_tools.io.contents import Contents
from graphwright.graph_tools.io.notes import note
from graphwright.graph_tools.io.options import ReadOptions
from graphwright.graph_tools.io.rdf import Term, contents_of_terms
from graphwright.graph_tools.progress import progress

CONNECT_SECONDS, SILENT_SECONDS = 15.0, 300.0
MAX_TRIPLES = 20_000_000

_DEFAULT_GRAPH = "?s ?p ?o"
_ALL_GRAPHS = "{ ?s ?p ?o } UNION { GRAPH ?g { ?s ?p ?o } }"
_BLANK = "(isBlank(?s) || isBlank(?o))"
_ASCENDING, _DESCENDING = "ORDER BY ?s ?p ?o", "ORDER BY DESC(?s) DESC(?p) DESC(?o)"
_KINDS = {"uri": "uri", "bnode": "bnode", "literal": "literal", "typed-literal": "literal"}
_HEADERS = {"Accept": "application/sparql-results+json", "Cache-Control": "no-cache"}
_REMEDY = "Nothing was loaded. Try again, or read a dump of it."

Row = tuple[Term, ...]


class _BadQuery(InputError):
    pass


def read_sparql(address: str, options: ReadOptions) -> Contents:
    """`address` has no password in it."""
    with _connected(address) as endpoint:
        triples = _triples(endpoint)
    # An endpoint's order may differ from one reading to the next.
    return contents_of_terms(sorted(triples), address, options)


def _triples(endpoint: _Endpoint) -> set[Row]:
    named = {name for name, _ in endpoint.parameters}
    is_chosen = "default-graph-uri" in named and "named-graph-uri" not in named
    pattern = _DEFAULT_GRAPH if is_chosen else _ALL_GRAPHS
    try:
        count = endpoint.count(_select(pattern))
    except _BadQuery:  # As a store of triples alone answers.
        count = endpoint.count(_select(pattern := _DEFAULT_GRAPH))
        note(endpoint.address, "it refuses GRAPH in a query, so only its default graph is read.", warn=True)
    if count > MAX_TRIPLES:
        raise endpoint.error(
            f"it has {count:,} triples, and the limit is {MAX_TRIPLES:,}. "
            "Add ?default-graph-uri=IRI to the address to read one graph"
        )
    rows = islice(endpoint.rows(_select(pattern)), count + 1)
    triples = set(progress(rows, "Reading triples", count))
    if 0 < len(triples) < count:
        triples = _in_pages(endpoint, pattern, len(triples))
        count = endpoint.count(_select(pattern))
    _check(endpoint, len(triples), count)
    if list(endpoint.rows(f"{_select(pattern)} LIMIT 1 OFFSET {count}")):
        raise InputError(f"{endpoint.address}: it has more than the {count:,} triples it counts. {_REMEDY}")
    return triples


def _in_pages(endpoint: _Endpoint, pattern: str, size: int) -> set[Row]:
    """A blank node's label need only hold within one reply, so the triples that have one are read apart."""
    plain, blank = (f"{pattern} FILTER({sign}{_BLANK})" for sign in ("!", ""))
    count = endpoint.count(_select(blank))
    triples = set(islice(endpoint.rows(_select(blank)), count + 1))
    if len(triples) != count:
        triples = _pages(endpoint, blank, size, "", _ASCENDING)
        # Labels hold across replies if they are as many as the nodes, and the same in another order.
        ends = " UNION ".join(f"{{ {{ {pattern} }} BIND(?{end} AS ?b) }}" for end in "so")
        count = endpoint.count(f"SELECT DISTINCT ?b WHERE {{ {ends} FILTER(isBlank(?b)) }}")
        labels = {term for triple in triples for term in triple if term[0] == "bnode"}
        if len(labels) != count or triples != _pages(endpoint, blank, size, _DESCENDING):
            raise InputError(
                f"{endpoint.address}: it cuts its results at {size:,} rows and renames blank nodes in each "
                "reply, so the parts cannot be joined. Raise its limit, or read a dump of it."
            )
    return triples | _pages(endpoint, plain, size, "", _ASCENDING)


def _pages(endpoint: _Endpoint, pattern: str, size: int, *orders: str) -> set[Row]:
    """Sorting is slow, and most endpoints keep one order without it. The count shows whether this one did."""
    count = endpoint.count(_select(pattern))

    def rows(order: str) -> Iterator[Row]:
        query, done = f"{_select(pattern)} {order} LIMIT {size}", 0
        while done < count and (page := list(islice(endpoint.rows(f"{query} OFFSET {done}"), size))):
            done += len(page)
            yield from page

    for order in orders:
        if len(triples := set(progress(rows(order), "Reading triples in pages", count))) == count:
            break
    _check(endpoint, len(triples), count)
    return triples


def _select(pattern: str) -> str:
    return f"SELECT DISTINCT ?s ?p ?o WHERE {{ {pattern} }}"


def _check(endpoint: _Endpoint, given: int, count: int) -> None:
    if given != count:
        raise InputError(
            f"{endpoint.address}: it gave {given:,} triples where it counts {count:,}, so it cuts its "
            f"results or changed while it was read. {_REMEDY}"
        )


@dataclass(frozen=True)
class _Endpoint:
    address: str
    client: Any
    url: str
    parameters: list[tuple[str, str]]

    def error(self, cause: object, kind: type[InputError] = InputError) -> InputError:
        return kind(f"{self.address}: cannot be read: {told(cause, self.address)}.")

    def count(self, query: str) -> int:
        rows = list(islice(self.rows(f"SELECT (COUNT(*) AS ?n) WHERE {{ {query} }}", "n"), 2))
        if len(rows) != 1 or not rows[0][0][1].isdecimal():
            raise self.error("its reply to a count is not a SPARQL result")
        return int(rows[0][0][1])

    def rows(self, query: str, variables: str = "spo") -> Iterator[Row]:
        import ijson

        found = ijson.sendable_list()
        parser = ijson.items_coro(found, "results.bindings.item")
        terms: dict[Term, Term] = {}
        with self.client.stream("GET", self.url, params=[*self.parameters, ("query", query)]) as reply:
            self._check_reply(reply)
            try:
                for chunk in reply.iter_bytes():
                    parser.send(chunk)
                    for row in found:
                        own = (self._term(row[name]) for name in variables)
                        yield tuple(terms.setdefault(term, term) for term in own)
                    found.clear()
                parser.close()
            except (ijson.JSONError, UnicodeError, LookupError, TypeError):
                raise self.error("its reply breaks off, or is not a SPARQL result in JSON") from None
            finally:
                # A parser that is left in the middle complains when it is collected.
                with suppress(ijson.JSONError):
                    parser.close()

    def _term(self, cell: Any) -> Term:
        if cell["type"] not in _KINDS:
            raise self.error(f"it has a term of the kind {cell['type']!r}, which RDF 1.1 does not have")
        return (
            _KINDS[cell["type"]],
            str(cell["value"]),
            str(cell.get("xml:lang", "")),
            str(cell.get("datatype", "")),
        )

    def _check_reply(self, reply: Any) -> None:
        status, kind = reply.status_code, reply.headers.get("content-type", "").partition(";")[0].lower()
        if status in (401, 403):
            raise self.error(
                f"it refuses the login (HTTP {status}). Name the user in the address, "
                "and give the password there or in SPARQL_PASSWORD"
            )
        # Virtuoso marks in this way what it had found when its time ran out.
        if status == 206 or "x-sql-state" in reply.headers:
            raise self.error("it ran out of time, and gave only a part of a result")
        if status != 200:
            said = "" if "html" in kind else next(reply.iter_text(), "")
            cause = f"HTTP {status} {reply.reason_phrase}" + f": {said}" * bool(said.strip())
            raise self.error(cause, _BadQuery if status == 400 else InputError)
        if "html" in kind or "xml" in kind:
            what = "a web page" if "html" in kind else kind
            raise self.error(f"it gave {what} in place of results in JSON. An endpoint often ends in /sparql")


@contextmanager
def _connected(address: str) -> Iterator[_Endpoint]:
    import httpx

    def is_not_ours(record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread

    # httpx logs each address that it asks, and a key may be a part of that.
    thread = threading.get_ident()
    logging.getLogger("httpx").addFilter(is_not_ours)
    try:
        parts, keys = urlsplit(address), dict(secrets_for(address))
        login = None
        if parts.username is not None:
            login = unquote(parts.username), keys.pop("password", os.environ.get("SPARQL_PASSWORD", ""))
        url = parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()
        given = [(name, value) for name, value in parse_qsl(parts.query) if name not in ("query", "update")]
        with httpx.Client(
            auth=login,
            headers={**_HEADERS, "User-Agent": "Graphwright"},
            timeout=httpx.Timeout(SILENT_SECONDS, connect=CONNECT_SECONDS),
            follow_redirects=True,
        ) as client:
            yield _Endpoint(address, client, url, [*given, *keys.items()])
    except InputError:
        raise
    except httpx.TimeoutException as error:
        seconds = CONNECT_SECONDS if isinstance(error, httpx.ConnectTimeout) else SILENT_SECONDS
        raise InputError(f"{address}: cannot be read: it was silent for {seconds:g} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        raise InputError(f"{address}: cannot be read: {told(error, address)}.") from None
    finally:
        logging.getLogger("httpx").removeFilter(is_not_ours)
