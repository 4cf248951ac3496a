from obsmem.demo import incident, outputs


def test_the_demo_tells_its_story_twice_and_leaves_other_sessions_alone(obsmem, send):
    send({"session": "obsmem-demo", "content": "mine"})
    first, second = obsmem("demo"), obsmem("demo")
    assert (first.code, second.out) == (0, first.out.replace("obsmem-demo-2", "obsmem-demo-3"))
    assert obsmem("context", "obsmem-demo").out == "user: mine\n"
    assert "(not kept)" not in first.out and len(first.out.splitlines()) <= 40

    stats = obsmem("stats", "obsmem-demo-2", "--json").json()
    assert stats["generation"] >= 1 and f"{stats['raw_tokens']:,} tokens in" in first.out
    assert first.out.count(" observation") >= 4 and "1 reflection" in first.out
    context = obsmem("context", "obsmem-demo-2", "--thread", "inc-231").out
    assert all(words in context for words in incident.LANDMARKS.values())
    assert context.endswith(f"</observations>\n\nuser: {incident.QUESTION}\n")
    assert outputs.LOCK_ERROR in obsmem("recall", "obsmem-demo-2", "--grep", incident.BURIED).out
