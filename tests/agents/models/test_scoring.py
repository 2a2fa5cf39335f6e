"""Options are scored from next-token probabilities, in as few passes as tell them apart."""

from graphwright.agents.models.scoring import scores_by_tokens

NEXT = {
    "": {b"red": -1.0, b"blue": -2.0, b"r": -7.0, b"so": -9.0},
    "red": {b" wine": -0.5, b"": -3.0, b" hot": -4.0},
    "It is": {b" red": -0.25, b" blue": -1.5},
}


def scored(*options):
    asked = []
    return scores_by_tokens(options, lambda start: asked.append(start) or NEXT[start]), asked


def test_one_pass_scores_options_that_begin_differently():
    assert scored("red wine", "blue cheese", "green") == ([-1.0, -2.0, -9.0], [""])


def test_options_that_begin_alike_are_followed_until_they_part():
    assert scored("red wine", "red", "blue") == ([-1.5, -4.0, -2.0], ["", "red"])
    assert scored("It is red", "It is blue") == ([-0.25, -1.5], ["It is"])
