"""How many hypotheses a search can return."""

import pytest

from nmt.decoding.hypotheses import hypotheses_for
from nmt.errors import UserError
from nmt.settings.decoding import Decoding


@pytest.mark.parametrize(
    ("settings", "advice"),
    [({"method": "greedy"}, "Set the method to `beam`"), ({"beam": 2}, "Raise the beam to 3")],
)
def test_too_narrow_a_search_names_the_setting_to_change(settings, advice):
    with pytest.raises(UserError, match=advice):
        hypotheses_for(Decoding(**settings), 3)


def test_no_beam_is_advised_that_would_be_refused():
    with pytest.raises(UserError, match=r"at most 128 .* `sampling`"):
        hypotheses_for(Decoding(), 129)
    assert hypotheses_for(Decoding(method="sampling"), 129) == 129
