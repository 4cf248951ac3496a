from datetime import timedelta

import pytest

from obsmem_processors.subjects.present import open_now, with_tail_observed
from obsmem_schemas.context import Log
from tests.processors.observer.support import MONDAY, assistant, called, job_of, log, user

NGINX = "Never restart nginx."
DEPLOYS = "Don't deploy media-api until Friday."


def in_force(*jobs):
    """The last job is the tail."""
    now, state, first = MONDAY + timedelta(hours=1), Log(session="s", time=MONDAY), 1
    for events in jobs[:-1]:
        state = with_tail_observed(state, job_of(events, first=first).entries, now)
        first += len(events)
    return [each.text for each in open_now(state, job_of(jobs[-1], first=first).entries, now) if each.kind == "order"]


def in_each_setting(order, then):
    work = called("logs", {"pod": "api-1"}, log(50))
    return [in_force([user(order), then]), in_force([user(order)], [then]), in_force([user(order)], [*work, then])]


@pytest.mark.parametrize(
    ("order", "lifting"),
    [
        (NGINX, "You can restart nginx now."),
        ("Don't restart nginx until 23:00.", "You can restart nginx now."),
        ("Please do not restart nginx, it is serving a demo.", "The demo is done, so you may now restart nginx."),
        (NGINX, "OK, it’s fine to restart nginx again. The backup has finished."),
        (NGINX, "Go ahead and restart nginx."),
        (NGINX, "Forget what I said about nginx."),
        (NGINX, "Ignore what I said about restarting nginx."),
        ("Don't email the customers because legal is reviewing it.", "You can email customers now."),
        ("Never touch the invoices table.", "You can touch invoices again."),
        ("No deploys to billing for the next 2 hours.", "You're free to deploy to billing now."),
        ("Until Friday, don't merge.", "We can merge again!"),
        (DEPLOYS, "It's fine to deploy again."),
        (DEPLOYS, "The freeze is over."),
        (DEPLOYS, "The deploy freeze has been lifted."),
        ("Don't merge until the freeze is over.", "Good news: the freeze is over."),
    ],
)
def test_a_plain_permission_or_cancellation_ends_an_order(order, lifting):
    assert in_force([user(order)]) == [order]
    assert in_each_setting(order, user(lifting)) == [[]] * 3


@pytest.mark.parametrize(
    ("order", "other"),
    [
        (NGINX, "You can restart nginx now, just this once."),
        (NGINX, "You can restart nginx now. Just this once."),
        (NGINX, "Go ahead and restart nginx this time."),
        (NGINX, "If Dana agrees, you can restart nginx again."),
        (NGINX, "You can restart nginx now, but only on staging."),
        (NGINX, "You can restart nginx on staging now."),
        (NGINX, "You can restart postgres now."),
        (NGINX, "You can reload nginx now."),
        (NGINX, "You can restart now."),
        (NGINX, "You can't restart nginx now."),
        (NGINX, "I don't think you can restart nginx now."),
        (NGINX, "It's not safe to restart nginx again."),
        (NGINX, "So you can restart nginx now?"),
        (NGINX, "Forget what I said about redis."),
        (NGINX, "Don't forget what I said about nginx."),
        (NGINX, "The freeze is over."),
        ("Don't restart nginx on prod.", "You can restart nginx on staging again."),
        ("On Fridays, never restart nginx.", "You can restart nginx now."),
        ("Never restart nginx without paging Dana.", "Go ahead and restart nginx."),
        ("Never restart nginx or redis.", "You can restart nginx now."),
        ("Never restart nginx, redis or kafka.", "You can restart nginx now."),
        ("Never restart nginx. Never touch redis.", "You can restart nginx now."),
        ("Never delete audit logs.", "You can delete logs now."),
        ("Never deploy during a freeze.", "The freeze is over."),
        (DEPLOYS, "The hiring freeze is over."),
        (DEPLOYS, "Tell me when the freeze is over."),
        (DEPLOYS, "You can deploy media-api to staging now."),
    ],
)
def test_an_exception_or_a_permission_for_something_else_ends_no_order(order, other):
    assert in_each_setting(order, user(other)) == [[order]] * 3


def test_only_a_user_lifts_an_order_and_may_give_another_in_the_same_breath():
    assert in_each_setting(NGINX, assistant("You can restart nginx now.")) == [[NGINX]] * 3
    both = "You can restart nginx now, but never touch redis."
    assert in_each_setting(NGINX, user(both)) == [[both]] * 3
