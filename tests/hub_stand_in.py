"""A small Hub on loopback, with only the routes that `huggingface_hub` uses to commit and to download."""

import hashlib
import json
import re
from base64 import b64decode
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import RepoCard, constants

OWNER, WRITE_TOKEN, READ_TOKEN = "clinic", "stand-in-write", "stand-in-read"
REPO = r"(?P<repo_id>[^/]+/[^/]+)"
API = rf"/api/(?:model|space)s/{REPO}"
ROUTES = {
    ("POST", "/api/repos/create"): "create",
    ("POST", "/api/validate-yaml"): "validate",
    ("GET", rf"{API}(?:/revision/(?P<revision>.+))?"): "info",
    ("PUT", rf"{API}/settings"): "settings",
    ("POST", rf"{API}/preupload/main"): "preupload",
    ("POST", rf"/{REPO}\.git/info/lfs/objects/batch"): "batch",
    ("PUT", r"/lfs/(?P<oid>\w+)"): "store",
    ("POST", rf"{API}/commit/main"): "commit",
    ("GET", rf"{API}/tree/(?P<revision>[^/]+)"): "tree",
    ("GET", rf"/{REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)"): "resolve",
}


class Refusal(Exception):
    """A status, a message and the Hub's code for it."""


@dataclass
class Repo:
    kind: str
    private: bool
    commits: dict[str, dict[str, bytes]] = field(default_factory=lambda: {"0" * 40: {}})

    @property
    def head(self):
        return list(self.commits)[-1]

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, changes):
        self.commits[hashlib.sha1(f"{id(self)}{self.head}".encode()).hexdigest()] = self.files | changes


def is_large(path):
    return path.endswith(".safetensors")


def object_id(path, content):
    if is_large(path):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


class StandInHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.large_files, self.requests = {}, {}, []
        self.full = None
        """A repository whose commits are refused."""


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.server.requests.append(path := unquote(urlsplit(self.path).path))
        self.status, self.answer_headers = 200, {}
        try:
            content = self.route(self.command.replace("HEAD", "GET"), path)
        except Refusal as refusal:
            self.status, message, code = refusal.args
            content, self.answer_headers = {"error": message}, {"X-Error-Message": message, "X-Error-Code": code}
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(self.status)
        for name, value in (self.answer_headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass

    def route(self, method, path):
        for (route_method, pattern), name in ROUTES.items():
            if method == route_method and (match := re.fullmatch(pattern, path)):
                # A large file's address is signed, so it comes with no token.
                if method != "GET" and name != "store" and self.token != WRITE_TOKEN:
                    raise Refusal(*((403, "Forbidden") if self.token == READ_TOKEN else (401, "Invalid token")), "")
                return getattr(self, name)(**match.groupdict())
        raise Refusal(404, "No such route", "")

    def repo(self, repo_id):
        repo = self.server.repos.get(repo_id)
        if not repo or (repo.private and self.token not in (READ_TOKEN, WRITE_TOKEN)):
            raise Refusal(404 if self.token else 401, "Repository not found", "RepoNotFound")
        return repo

    def revision(self, repo_id, revision):
        repo = self.repo(repo_id)
        sha = repo.head if revision in (None, "main") else revision
        if sha not in repo.commits:
            raise Refusal(404, "Revision not found", "RevisionNotFound")
        return sha, repo.commits[sha]

    def address(self, repo_id):
        return f"{self.server.url}/{'spaces/' * (self.repo(repo_id).kind == 'space')}{repo_id}"

    def create(self):
        asked = json.loads(self.body)
        if asked["organization"] != OWNER:
            raise Refusal(403, "No rights in this namespace", "")
        if (repo_id := f"{OWNER}/{asked['name']}") in self.server.repos:
            self.status = 409
        else:
            self.server.repos[repo_id] = Repo(asked["type"], asked.get("visibility") == "private")
        return {"url": self.address(repo_id)}

    def validate(self):
        if not RepoCard(json.loads(self.body)["content"]).data.get("license"):
            raise Refusal(400, "No licence", "")
        return {}

    def info(self, repo_id, revision):
        sha, files = self.revision(repo_id, revision)
        siblings = [{"rfilename": path} for path in files]
        return {"id": repo_id, "sha": sha, "private": self.repo(repo_id).private, "siblings": siblings}

    def settings(self, repo_id):
        self.repo(repo_id).private = json.loads(self.body)["visibility"] == "private"
        return {}

    def preupload(self, repo_id):
        oids = {path: object_id(path, content) for path, content in self.repo(repo_id).files.items()}
        modes = {
            each["path"]: "lfs" if is_large(each["path"]) else "regular" for each in json.loads(self.body)["files"]
        }
        files = [{"path": path, "uploadMode": mode, "oid": oids.get(path)} for path, mode in modes.items()]
        return {"files": [each | {"shouldIgnore": False} for each in files]}

    def batch(self, repo_id):
        objects = json.loads(self.body)["objects"]
        for each in objects:
            if each["oid"] not in self.server.large_files:
                each["actions"] = {"upload": {"href": f"{self.server.url}/lfs/{each['oid']}"}}
        return {"objects": objects}

    def store(self, oid):
        self.server.large_files[oid] = self.body
        return {}

    def commit(self, repo_id):
        if repo_id == self.server.full:
            raise Refusal(413, "Storage limit reached", "")
        _, *files = (json.loads(line)["value"] for line in self.body.splitlines())
        large, repo = self.server.large_files, self.repo(repo_id)
        repo.commit(
            {each["path"]: large[each["oid"]] if "oid" in each else b64decode(each["content"]) for each in files}
        )
        return {"commitOid": repo.head, "commitUrl": f"{self.address(repo_id)}/commit/{repo.head}"}

    def tree(self, repo_id, revision):
        _, files = self.revision(repo_id, revision)
        return [
            {"type": "file", "path": path, "size": len(files[path]), "oid": object_id(path, files[path])}
            for path in files
        ]

    def resolve(self, repo_id, revision, path):
        sha, files = self.revision(repo_id, revision)
        if path not in files:
            raise Refusal(404, "Entry not found", "EntryNotFound")
        self.answer_headers = {"X-Repo-Commit": sha, "ETag": f'"{object_id(path, files[path])}"'}
        return files[path]


@contextmanager
def running_hub(home):
    """Serve a stand-in, and point this process's client and any child's at it, with an empty cache in `home`."""
    with StandInHub() as hub, pytest.MonkeyPatch.context() as patch:
        Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": WRITE_TOKEN, "HF_HOME": home, "HF_HUB_DISABLE_XET": 1}
        for name, value in (environment | {"HF_HUB_CACHE": home / "hub", "HF_HUB_OFFLINE": 0}).items():
            patch.setenv(name, str(value))
        # The client read those variables when it was imported.
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_TOKEN_PATH": str(home / "token"),
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_OFFLINE": False,
        }.items():
            patch.setattr(constants, name, value)
        yield hub
        hub.shutdown()
