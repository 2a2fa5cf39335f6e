"""The words that need no label of the graph: grammar, and those that ask for an operation.

A word that is missing here makes a guess of a right answer. A word that is wrongly here hides a wrong one.
So only words that can never be a condition, a measure or a kind of thing belong here.
"""

from __future__ import annotations

from graphwright.graph_tools.ranker.english import FUNCTION_WORDS, REQUEST_WORDS, word_set

_OF_TIME = word_set("currently now still already yet")
REQUESTS = word_set(
    """return display output print compute calculate determine select retrieve fetch report see check tell
    show give find identify know want need like let say answer respond reply help provide specify search
    look wonder wondering looking curious"""
)
"""They frame a request where they open it or follow one of ASKERS, but not in "What did Ann return?"."""
ASKERS = word_set("please kindly you i we d ll m am would to and then also just only me us now")
_FRAMES = word_set(
    """hey ok okay sorry instead again co even however network
    information info detail details data database dataset table tables
    row rows record records entry entries value values result results listing titled labelled labeled known
    entitled distinct different unique various respective respectively corresponding along well plus
    including equal equals exact whole entire once themselves himself herself"""
)
_LINKS = word_set(
    """belong belongs belonging belonged associated related involved located situated based listed recorded
    stored appear appears appearing contain contains containing contained include includes included come
    comes came correspond corresponds got gets getting possess possesses possessed consist consists existing
    involve involves involving given shown found represented"""
)
"""They say no more than "has" or "of" does."""
LIGHT_VERBS = word_set(
    """use uses used using take takes took taken taking make makes made making gave gives happen happens
    happened occur occurs occurred receive receives received offer offers offered provided provides
    participate participates participated hold holds held shared sharing go goes went gone"""
)
"""They say little more, unless they stand before a noun or the graph has a verb of its own for the link."""
CLASSIFIERS = word_set("type category status score code level rate amount title percentage")
"""After the name of an attribute, as in "affiliation type", they only say what sort of value it has."""
RESIDING = word_set("live lives lived living reside resides residing")
PLACES = word_set("place location address street town city county state province region country")
"""One lives at a place that the graph gives no other role, unlike a `birth_city`."""
TIMES = word_set("year years date dates time times")
GRAMMAR = (
    (FUNCTION_WORDS | REQUEST_WORDS | _FRAMES | _LINKS)
    - _OF_TIME
    - REQUESTS
    - {"able", "possible", "options", "will"}
)

_ASKING = {
    "number": "many much number numbers count counts amount tally times often frequency headcount",
    "total": "total totals sum combined aggregate cumulative add adds",
    "mean": "average averages mean avg",
    "median": "median",
    "extreme": """most least fewest maximum minimum max min top bottom greatest highest lowest largest
        smallest biggest best worst commonest rarest frequent frequently commonly popular first last""",
    "order": """sort sorted sorting order ordered ordering rank ranked ranking ascending descending asc desc
        alphabetical alphabetically alphabetic lexicographic lexicographical lexicographically increasing
        decreasing reverse reversed arranged high low""",
    "compare": """more less fewer greater higher lower larger smaller bigger above below exceed exceeds
        exceeding exceeded beyond before after since until prior range multiple several""",
    "not": """not no never none nobody nothing without except excluding exclude lack lacks lacking outside t
        nor neither""",
    "only": "only solely exclusively",
    "each": "per group grouped grouping breakdown",
    "text": """letter letters substring string word words character start starts starting begin begins
        beginning end ends ending prefix suffix""",
    "formula": "difference ratio percentage percent proportion fraction share divided minus",
    "edge": """link links linked connect connects connected connection connections edge edges neighbor
        neighbors neighbour neighbours adjacent degree relation relations relationship relationships direct
        immediate""",
    "reach": """reach reaches reached reachable path paths route chain shortest hop hops step steps away
        apart indirect indirectly transitive transitively recursively ultimately ultimate eventually depth
        level levels separation separate ancestors descendants""",
    "cycle": "cycle cycles loop loops circular ring rings",
}
ASKS_FOR = {word: act for act, words in _ASKING.items() for word in words.split()}
"""The act that a program must have for each of these words to be used."""

WAYS = word_set("upstream downstream anywhere somewhere beneath")
"""They ask for a walk to any depth. Which way that goes only a model can tell."""

UNITS = word_set(
    """kg g lb lbs kilograms kilos grams pounds tons tonnes km m cm mm kilometres kilometers metres meters
    miles feet ft inches ms seconds minutes min hours days weeks months years dollars usd euros eur gbp kb
    mb gb"""
)

_IRREGULAR = """be born birth, buy bought, sell sold sale, teach taught, write wrote written, win won winner,
    lose lost loss, pay paid payment, send sent, lend lent, lead led leader, make made maker, build built,
    hold held, give gave given, take took taken, speak spoke spoken, fly flew flown flight, sing sang sung,
    fight fought, radius radii,
    run ran, meet met, know knew known, feed fed, eat ate eaten, drive drove driven, draw drew drawn,
    grow grew grown, choose chose chosen, begin began begun, spend spent, die died death dead, child children,
    person people, man men, woman women, high height, weigh weight, long length, wide width, deep depth"""
FORMS = {word: forms.split()[0] for forms in _IRREGULAR.split(",") for word in forms.split()}
"""The plain form of words that a stemmer cannot take back to it."""
