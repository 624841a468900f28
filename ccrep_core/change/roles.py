"""What a file is for, judged by its path."""

import re
from enum import IntEnum
from functools import lru_cache


class Role(IntEnum):
    """Ordered by how much a reader learns from the file. From LOCK on, only the path counts."""

    SOURCE = 0
    CHANGELOG = 1
    TEST = 2
    CONFIG = 3
    DOC = 4
    GENERATED = 5
    LOCK = 6
    MINIFIED = 7
    SECRET = 8
    BINARY = 9
    SUBMODULE = 10

    @property
    def is_readable(self) -> bool:
        return self < Role.LOCK


_CONFIG_SUFFIXES = (
    "json[c5]?|ya?ml|toml|ini|cfg|conf|xml|properties|gradle|gradle\\.kts|cmake|mk|am|ac|m4|bazel"
    "|bzl|[cfv][sbc]x?proj|sln|props|targets|gemspec|neon|dist|csv|tsv|svg|po|pot|plist|nix"
)
# The first match wins. Paths are matched with a leading slash, ignoring case.
_RULES = [
    (role, re.compile(pattern, re.IGNORECASE))
    for role, pattern in [
        (
            Role.LOCK,
            r"\.(lock|lockb|lockfile)$|[-.]lock\.(json|ya?ml|hcl)$"
            r"|/(go\.(work\.)?sum|npm-shrinkwrap\.json|package\.resolved)$",
        ),
        (Role.MINIFIED, r"[.-]min\.(m?js|css)$|\.(m?js|css)\.map$"),
        (
            Role.SECRET,
            r"/(\.env(\.[\w.]+)?|id_(rsa|dsa|ecdsa|ed25519)|\.netrc|\.pgpass|\.htpasswd)$"
            r"|\.(pem|key|p8)$",
        ),
        (
            Role.GENERATED,
            r"/(_?vendor|third[_-]?party|node_modules|dist|generated|__snapshots__)/"
            r"|(\.pb(\.gw)?|_pb2(_grpc)?|[._]generated|\.designer)\.\w+$|\.snap$",
        ),
        (
            Role.CHANGELOG,
            r"/(change(s|log)|history|news|release[-_]?notes)[\w-]*(\.(md|rst|txt|adoc|xml))?$"
            r"|/(\.changeset|change(s|log)(\.d)?|news(fragments)?)/.*\.(md|rst|txt)$",
        ),
        (
            Role.TEST,
            r"/(tests?|testing|specs?|__tests?__|testdata|test-data|fixtures?|e2e|[\w.]+\.tests?)/"
            r"|/(tests?[_-][^/]*|conftest|tests?|[^/]*[._-](tests?|spec|unittest))\.\w+$"
            r"|(?-i:[a-z](Test|Spec)s?(\.\w+$|/))",
        ),
        (Role.CONFIG, r"/(cmakelists|[\w-]*requirements[\w-]*|constraints)\.txt$|/requirements/"),
        (
            Role.DOC,
            r"\.(mdx?|markdown|rst|txt|adoc|rdoc|pod|tex|[1-9])$|^/(docs?|documentation|man)/"
            r"|/(readme|licen[cs]e|copying|notice|authors|contributors|thanks|todo)$"
            r"|/(doc\.go|package-info\.java)$"
            r"|(?-i:/(?!(\w*BUILD|WORKSPACE|CODEOWNERS|VERSION)$)[A-Z][A-Z_-]{3,}$)",
        ),
        (
            Role.CONFIG,
            rf"\.({_CONFIG_SUFFIXES})$|/\.[^/]+$|^/\.[^/]+/"
            r"|/((docker|make|gem|rake|just|jenkins)file(\.\w+|[-_][\w-]+)?|go\.(mod|work)|codeowners"
            r"|(?-i:\w*BUILD|WORKSPACE|VERSION|[A-Z][a-z]+file)|manifest\.in|setup\.py)$",
        ),
    ]
]


@lru_cache(maxsize=1 << 16)
def role_of_path(path: str) -> Role:
    rooted = "/" + path
    return next((role for role, pattern in _RULES if pattern.search(rooted)), Role.SOURCE)
