"""Brings a viewer in the guest of tools/vm, which has no network, to a browser on the host.

Run as a program in the guest, it starts the viewer, and passes on each request that comes as a
line on stdin.
"""

import contextlib
import http.client
import http.server
import json
import subprocess
import sys
import threading

from support import ROOT


@contextlib.contextmanager
def viewer_in_guest(*options):
    """Gives the URL. The viewer has the relay's port, as it checks the port of each request."""
    lock = threading.Lock()

    class Handler(http.server.BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            with lock:
                request = self.command, self.path, body or None, dict(self.headers)
                print(json.dumps(request), file=guest.stdin, flush=True)
                status, headers, content = json.loads(guest.stdout.readline())
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(content.encode("latin-1"))

        do_GET = do_POST = relay

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        inside = "env", "TMPDIR=/dev/shm", "python3", "-B", __file__, server.server_port
        command = ROOT / "tools/vm", *options, "--", *inside
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(list(map(str, command)), **pipes) as guest:
            url = guest.stdout.readline().strip()
            threading.Thread(target=server.serve_forever).start()
            try:
                yield url
            finally:
                server.shutdown()
                lock.acquire()
                guest.stdin.close()
                lock.release()


def serve(port):
    command = "ibscope", "view", ".", "--port", port, "--no-browser"
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as viewer:
        print(viewer.stdout.readline().decode(), end="", flush=True)
        for line in sys.stdin:
            connection = http.client.HTTPConnection("127.0.0.1", int(port))
            connection.request(*json.loads(line))
            answer = connection.getresponse()
            reply = answer.status, answer.getheaders(), answer.read().decode("latin-1")
            print(json.dumps(reply), flush=True)
            connection.close()
        viewer.terminate()


if __name__ == "__main__":
    serve(sys.argv[1])
