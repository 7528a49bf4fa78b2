"""Both ends of an echo on the kernel's TCP, to be run inside a network namespace.

    kernel_echo.py serve HOST PORT
    kernel_echo.py send HOST PORT CONNECTIONS BYTES
"""

import asyncio
import random
import resource
import sys

TIMEOUT_S = 80


async def echo(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 20):
            writer.write(data)
            await writer.drain()
    except ConnectionResetError:
        pass
    writer.close()


async def serve(host: str, port: int) -> None:
    server = await asyncio.start_server(echo, host, port, backlog=2048)
    print("ready", flush=True)
    await server.serve_forever()


async def exchange(reader: asyncio.StreamReader, writer: asyncio.StreamWriter,
                   message: bytes) -> None:
    writer.write(message)
    assert await reader.readexactly(len(message)) == message
    writer.write_eof()
    assert await reader.read() == b""
    writer.close()


async def send(host: str, port: int, connections: int, size: int) -> None:
    """All the connections are open at once before any of them sends."""
    streams = await asyncio.gather(*(asyncio.open_connection(host, port)
                                     for _ in range(connections)))
    await asyncio.gather(*(exchange(reader, writer, random.Random(seed).randbytes(size))
                           for seed, (reader, writer) in enumerate(streams)))


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    role, address, *numbers = sys.argv[1:]
    job = (serve if role == "serve" else send)(address, *map(int, numbers))
    asyncio.run(asyncio.wait_for(job, TIMEOUT_S))
