"""English word lists for search: irregular forms that a stemmer misses, function words and months."""

_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, die died dying, draw drew drawn, drink drank drunk,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone goes, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, index indices, keep kept, know knew known, lead led, lose lost,
    make made, man men, mean meant, meet met, overwrite overwrote overwritten, pay paid, rebuild rebuilt, ride rode,
    rise risen, run ran, say said, see saw seen, sell sold, send sent, sing sang sung, sit sat, sleep slept,
    speak spoke spoken, spend spent, stand stood, steal stole stolen, stick stuck, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke, wear wore worn,
    win won, woman women, write wrote written, fail failure failures"""

BASE_FORMS = {form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms}

FUNCTION_WORDS = """
    a about also am an and any are as at be because been being but by can could d did do does doing for from had has
    have having he her here hers him his how i if in into is it its ll m me my of on or our re s she should so some t
    than that the their them then there these they this those to too us ve very was we were what when where which while
    who whom whose why will with would you your"""

MONTHS = "January February March April May June July August September October November December"
