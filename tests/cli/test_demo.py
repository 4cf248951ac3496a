from obsmem import Memory
from obsmem.demo import incident, outputs


def test_the_demo_tells_its_story_twice_and_leaves_other_sessions_alone(obsmem, send, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    send({"session": "obsmem-demo", "content": "mine"})
    first, second = obsmem("demo"), obsmem("demo")
    assert (first.code, second.out) == (0, first.out.replace("obsmem-demo-2", "obsmem-demo-3"))
    assert obsmem("context", "obsmem-demo").out == "user: mine\n"
    assert "(not kept)" not in first.out and len(first.out.splitlines()) <= 40

    stats = obsmem("stats", "obsmem-demo-2", "--json").json()
    assert stats["generation"] >= 1 and f"{stats['raw_tokens']:,} tokens in" in first.out
    opening, _, story = first.out.partition("\n\n")
    assert '"observes": it condenses' in opening and '"reflects" to shorten' in opening
    assert story.count(" observes") >= 4 and "reflects" in story
    context = obsmem("context", "obsmem-demo-2", "--thread", "inc-231").out
    assert all(words in context for words in incident.LANDMARKS.values())
    assert context.endswith(f"</observations>\n\nuser: {incident.QUESTION}\n")
    assert outputs.LOCK_ERROR in obsmem("recall", "obsmem-demo-2", "--grep", incident.BURIED).out

    shown = " ".join(first.out.split())
    assert "which has locked orders. [replaces #16]" in shown and "resolved at 09:19 after 17m" in shown
    assert "found on Mar 02 #13 kubectl_logs ×414: ERROR" in shown and "how it ended #22" in shown
    with Memory() as memory:
        lines = [line for block in memory.context("obsmem-demo-2").blocks for line in block.observations]
    assert not any("would clear it" in line.text for line in lines if line.kind == "decision")
    assert not any("v2.41.0 deploy" in line.text for line in lines)
    assert "country,failed,paid_since | DE,1630,1322 | FR,1104,871" in context
