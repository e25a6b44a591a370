"""uvicorn's HTTP protocol, with the bounds on a request's head that it lacks."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from b2p.server import limits

_TOO_LARGE = b"HTTP/1.1 431 Head Too Large\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"


class BoundedProtocol(HttpToolsProtocol):
    _head: int | None = 0  # bytes so far of a head that is still arriving; None during a body
    _patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._patience = self.loop.call_later(limits.ARRIVAL_SECONDS, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        # Fed in parts, so that the count is of the head alone, and not of a body that came with it.
        while self._head is not None and self._head + len(data) > limits.HEAD_BYTES:
            if not (room := limits.HEAD_BYTES - self._head):
                self.transport.write(_TOO_LARGE)
                self.transport.close()
                return
            self._feed(data[:room])
            data = data[room:]
            if self.transport.is_closing():
                return
        self._feed(data)

    def on_headers_complete(self) -> None:
        self._head = None
        if self._patience:
            self._stop_waiting()
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        self._head = 0
        super().on_message_complete()

    def _feed(self, data: bytes) -> None:
        if self._head is not None:
            self._head += len(data)
        super().data_received(data)
        if self._head and not self._patience:
            self._patience = self.loop.call_later(limits.ARRIVAL_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._patience:
            self._patience.cancel()
            self._patience = None
