from obsmem import Memory
from tests.docs import code_blocks
from tests.search.support import solved_incident


def test_the_python_example(capsys):
    [code] = code_blocks("docs/search.md", "python")
    exec(code, {})
    assert capsys.readouterr().out.endswith("user: KafkaConsumerLag is firing on orders-db-0. 1\n")


def test_the_example_of_results_is_what_search_prints():
    with Memory() as memory:
        memory.append("prod/billing", *solved_incident(-5)[:3])
        memory.append("prod/orders", *solved_incident())
        memory.flush("prod/orders")
        shown = code_blocks("docs/search.md", "text")[0]
        assert memory.search("consumer lag").text.startswith(shown.rpartition("\n[")[0])
