"""uvicorn's HTTP protocol, with bounds on what a connection holds, and one write per answer."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from b2p.server import limits

_TOO_LARGE = b"HTTP/1.1 431 Head Too Large\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"

_unread: dict["BoundedProtocol", int] = {}  # bytes


class _Joining:
    """Holds an answer's head back for its body. A write costs a tenth of all that a list does."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._held = transport, b""
        self.is_closing = transport.is_closing

    def write(self, data: bytes) -> None:
        if not self._held and data.startswith(b"HTTP/1.1 200 "):
            self._held = data
        else:
            self._transport.write(self._held + data)
            self._held = b""

    def flush(self) -> None:
        if self._held:
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()


class BoundedProtocol(HttpToolsProtocol):
    _head: int | None = 0  # bytes so far of a head that is still arriving; None during a body
    _patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._joining = _Joining(transport)
        self._patience = self.loop.call_later(limits.ARRIVAL_SECONDS, transport.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        _unread.pop(self, None)
        super().connection_lost(exc)

    def pause_writing(self) -> None:
        """Answers that nobody reads stay in memory, so past a limit the oldest are cut off."""
        super().pause_writing()
        _unread[self] = self.transport.get_write_buffer_size()
        while sum(_unread.values()) > limits.BYTES_AT_ONCE and len(_unread) > 1:
            del _unread[oldest := next(iter(_unread))]
            oldest.transport.abort()

    def resume_writing(self) -> None:
        _unread.pop(self, None)
        super().resume_writing()

    def data_received(self, data: bytes | memoryview) -> None:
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
        self.cycle.transport = self._joining  # type: ignore[assignment]

    def on_response_complete(self) -> None:
        self._joining.flush()  # An answer to HEAD has no body.
        super().on_response_complete()

    def on_message_complete(self) -> None:
        self._head = 0
        self._stop_waiting()
        super().on_message_complete()

    def _feed(self, data: bytes | memoryview) -> None:
        if self._head is not None:
            self._head += len(data)
        super().data_received(data)
        # No operation waits for the body of a request that has been answered, so none times it.
        unwanted = self._head is None and self.cycle and self.cycle.response_complete
        if (self._head or unwanted) and not self._patience:
            self._patience = self.loop.call_later(limits.ARRIVAL_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._patience:
            self._patience.cancel()
            self._patience = None
