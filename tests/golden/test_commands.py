"""Every command gives the JSON that it gave when it was recorded, on simulated data."""

from pathlib import Path

import pytest
from golden import assert_as_recorded, differences

RECORDED = Path(__file__).with_name("commands.json")

SHIPPED = "swe-bench-verified"
REFERENCES = "references.csv --systems systems.csv"
FIT = f"fit {REFERENCES} -o cal.json"
FIT_PROXY = "proxy fit proxy-references.csv --target agent -n 20 -o proxy.json"
SUMMARIZE = "summarize traced-few --bank bank.db --endpoint URL --model mock -j 1"
TWO_SYSTEMS = "references.csv references.csv --system-a simulated-ash-4 --system-b simulated-ash-1"
TRACE_METHODS = ["auto", "geometry", "blend", "pta-irt-full"]

CASES = {
    "import": f"import bank.db {REFERENCES}",
    "import again": "import bank.db traced; import bank.db traced",
    "show": f"import bank.db {REFERENCES}; show bank.db",
    "show a calibration": f"{FIT}; show cal.json",
    "fit": f"{FIT} --credit simulated",
    "fit to a base": f"{FIT}; fit --base cal.json newcomer.csv --system new -o more.json;"
    "show more.json",
    "list": "list",
    "plan": f"plan {SHIPPED} -n 8",
    "plan by cost": f"plan {SHIPPED} -n 4 --per-dollar --given results.csv --format harbor",
    "plan a width": f"{FIT}; plan cal.json --until 8 --level 80",
    "plan a rotation": f"{FIT}; plan cal.json -n 4 --rotate 2 --exclude ticket-01,ticket-02",
    "plan a guarantee": f"plan {SHIPPED} -n 6 --guarantee --seed 7",
    "estimate": f"estimate {SHIPPED} results.csv",
    "estimate from a fresh fit": f"{FIT}; estimate cal.json newcomer.csv --level 0.8",
    "estimate with hints": f"{FIT}; estimate cal.json newcomer.csv --model ash-5 --date 2026-01-01",
    "estimate a later version": f"{FIT}; estimate cal.json newcomer.csv --like simulated-ash-4",
    "estimate in parts": f"estimate {SHIPPED} results.csv --by category",
    "estimate with a prior": f"estimate {SHIPPED} results.csv --prior 0.5:0.05",
    "estimate by irt": f"{FIT} --method irt; estimate cal.json newcomer.csv",
    **{
        f"estimate from traces by {method}": f"fit traced --method {method} -o cal.json;"
        "estimate cal.json traced-new"
        for method in TRACE_METHODS
    },
    "estimate from public traces": "fit traced --public-runs -o cal.json; "
    "estimate cal.json traced-new",
    "run": f"run {SHIPPED} --cmd './agent.sh {{task}} 60' --max-tasks 5 --out out",
    "run a guarantee": f"{FIT}; run cal.json --cmd './agent.sh {{task}} 60' --guarantee "
    "--budget 4 --out out",
    "compare": f"{FIT}; compare cal.json {TWO_SYSTEMS} --next 2",
    "compare live": f"{FIT}; compare cal.json --cmd-a './agent.sh {{task}} 20' "
    "--cmd-b './agent.sh {task} 90' --out out",
    "explain": "explain traced --system-a agent-1 --system-b agent-12",
    "rank": f"{FIT}; rank cal.json later.csv",
    "race": f"{FIT}; race cal.json --cmd './agent.sh {{task}} {{candidate}}' --candidates 20,60,90 "
    "--max-runs 12 --out out",
    "race a sweep": f"{FIT}; race cal.json --cmd './agent.sh {{task}} {{skill}} {{mood}}' "
    "--factor skill=20,90 --factor mood=calm,keen --max-runs 12 --out out",
    "plan a suite": f"plan {SHIPPED},terminal-bench-2 --budget 15 --cost-per-task 1",
    "run a suite": f"{FIT}; run cal.json,{SHIPPED} --cmd './agent.sh {{task}} 60' "
    "--max-tasks 6 --out out",
    "trend": f"{FIT}; trend cal.json later.csv newcomer.csv --next 3",
    "watch": "watch swe-bench-verified main.csv --history h --system old;"
    "watch swe-bench-verified results.csv --history h --system new",
    "backtest": f"backtest {REFERENCES} --budgets 3,10 --method auto,irt,sample,mean --draws 2",
    "backtest at random": f"backtest {REFERENCES} --budgets 8 --method auto,guarantee "
    "--select random,stratified --draws 2 --metadata --holdout newest --predictions",
    "backtest forwards": f"backtest {REFERENCES} --budgets 8 --holdout rolling --method auto",
    "backtest a batch": f"backtest {REFERENCES} --budgets 4,8 --batch --select best,fisher",
    "backtest traces": "backtest traced --budgets 2 --method auto,geometry --select random "
    "--draws 2 --holdout folds --probes",
    "audit": "fit earlier.csv -o cal.json; audit cal.json later.csv --systems systems.csv -n 10",
    "summarize": f"{SUMMARIZE} --input-price 1 --output-price 2",
    "embed": f"{SUMMARIZE}; embed bank.db --endpoint URL --model mock",
    "proxy fit": FIT_PROXY,
    "proxy plan": f"{FIT_PROXY}; proxy plan proxy.json -n 5 --rotate 2",
    "proxy estimate": f"{FIT_PROXY}; proxy estimate proxy.json proxy-newcomers.csv --system new-00",
    "proxy screen": f"{FIT_PROXY}; proxy screen proxy.json proxy-newcomers.csv --above 0.5",
    "proxy backtest": "proxy backtest proxy-references.csv --target agent --budgets 10 "
    "--holdout folds --method all --draws 2",
}


@pytest.mark.parametrize("name", CASES)
def test_the_json_is_as_recorded(last_json, name):
    assert_as_recorded(RECORDED, name, last_json(CASES[name]))


def test_every_command_has_a_case(fewrun):
    names = {command["name"] for command in fewrun.json("reference")["commands"]}
    assert names - CASES.keys() == {"proxy", "examples", "completions", "reference"}


def test_a_change_is_noticed():
    recorded = {"score": 0.5, "tasks": ["a", "b"], "ok": True}
    assert not list(differences(recorded, {**recorded, "score": 0.50001}))
    for change in ({"score": 0.501}, {"tasks": ["b", "a"]}, {"ok": 1}, {"new": None}):
        assert list(differences(recorded, {**recorded, **change}))
