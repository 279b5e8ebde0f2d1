"""The checks of the formats' own authors: gettext's `msgfmt`, and OASIS's schemas of XLIFF."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest
from lxml import etree

# Debian's package php-symfony-translation has them.
SCHEMAS = Path("/usr/share/php/Symfony/Component/Translation/Resources/schemas")


def check_catalogue(data):
    """Fuzzy entries are checked too, which `msgfmt` would leave out."""
    if not shutil.which("msgfmt"):
        pytest.skip("gettext is not installed")
    command = ["msgfmt", "--check", "--use-fuzzy", "--output-file=-", "-"]
    done = subprocess.run(command, input=data, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def check_xliff(data):
    root = etree.fromstring(data)
    _schema("1.2-strict" if root.get("version") == "1.2" else "2.0").assertValid(root)


@cache
def _schema(version):
    if not SCHEMAS.is_dir():
        pytest.skip("XLIFF's schemas are not installed")
    schema = etree.parse(SCHEMAS / f"xliff-core-{version}.xsd")
    schema.find("{*}import").set("schemaLocation", "xml.xsd")
    return etree.XMLSchema(schema)
