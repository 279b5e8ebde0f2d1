"""Choosing among the served source languages."""

import pytest

from nmt.server.detection import detect_source


@pytest.mark.parametrize(
    ("text", "language"),
    [("这个问题我们已经讨论过很多次了", "zh-Hans"), ("這個問題我們已經討論過很多次了", "zh-Hant")],
)
def test_the_script_chooses_between_two_varieties(text, language):
    assert detect_source([text], ["en", "zh-Hans", "zh-Hant"])["language"] == language
