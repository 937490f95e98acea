"""What the functions return: the commands' JSON, with types. docs/commands.md explains each key."""

from typing import Any, NamedTuple

from ._result import Result as Result


class Interval(NamedTuple):
    score: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2


class InputCounts(Result):
    read: int
    used: int
    replaced: int
    broken: int
    ignored: int


class Inputs(Result):
    files: InputCounts
    runs: InputCounts


class Score(Result):
    score: float
    low: float
    high: float


class RerunNoise(Result):
    sd: float
    source: str


class Neighbour(Result):
    system: str
    score: float


class Outlook(Result):
    more_tasks: int
    half_width: float
    cost_usd: float | None


class Group(Score):
    name: str
    tasks: int
    tasks_run: int


class TaskChance(Result):
    task: str
    chance: float


class PassRate(Score):
    k: int


class FloorGate(Result):
    score: float
    result: str


class PriorSource(Result):
    benchmark: str
    score: float
    systems: list[str]
    references: list[str]
    weight: float


class PooledPrior(Result):
    score: float
    sd: float
    sources: list[PriorSource]


class GuaranteedDraw(Result):
    task: str
    probability: float
    expected: float
    expected_left: float


class Guarantee(Result):
    stopped_early: bool
    sampled: Score
    draws: list[GuaranteedDraw]


class InSuite(Result):
    """A suite's result has `benchmarks`, and each of those has a `name` and a `weight`."""

    name: str | None
    weight: float | None

    def _rows(self, key: str | None = None) -> list[dict[str, Any]]:
        return super()._rows("benchmarks" if key is None and "benchmarks" in self else key)


class Estimate(Score, InSuite):
    benchmarks: "list[Estimate] | None"
    cost_usd: float | None
    saved_usd: float | None
    system: str
    benchmark: str
    edition: int | None
    method: str
    seed: int
    guarantee: Guarantee | bool | None
    level: float
    rank: int
    rank_best: int
    rank_worst: int
    rank_of: int
    leaderboard_date: str
    nearest: list[Neighbour]
    tasks_run: int
    tasks_total: int
    runs: int
    spent_usd: float | None
    runs_without_cost: int
    full_cost_usd: float | None
    outlook: list[Outlook]
    rerun: list[str]
    unclear_failures: int
    without_unclear_failures: Score | None
    with_unscored_failed: Score | None
    groups: list[Group]
    predictions: list[TaskChance]
    pass_at_k: PassRate | None
    pass_hat_k: PassRate | None
    at_least: FloorGate | None
    evidence: str | None
    judge_cost_usd: float
    rerun_noise: RerunNoise
    prior: PooledPrior | None
    inputs: Inputs | None
    warnings: list[str]


class RunStep(Score):
    benchmark: str | None
    task: str
    task_score: float
    spent_usd: float | None


class Run(Estimate):
    _main_rows = "history"

    aim: str | None
    stopped: str
    charged_usd: float
    broken_runs: int
    reused_runs: int
    out: str
    history: list[RunStep]


class HarnessFlags(Result):
    arguments: list[str]
    line: str


class Plan(InSuite):
    _main_rows = "tasks"

    # These are None outside a suite.
    benchmarks: "list[Plan] | None"
    aim: str | None
    score: float | None
    low: float | None
    high: float | None
    level: float | None
    tasks_run: int | None

    benchmark: str
    edition: int | None
    select: str
    tasks: list[str]
    sets: list[list[str]]
    cost_usd: float | None
    probabilities: list[float] | None
    until: Outlook | None
    prior: PooledPrior | None
    flags: list[HarnessFlags] | None
    inputs: Inputs | None
    warnings: list[str]


class Contender(Score):
    system: str
    tasks_run: int
    cost_per_task_usd: float | None


class Flip(Result):
    task: str
    a: float
    b: float
    flip_rate: float | None
    log_a: str
    log_b: str
    text: str


class Example(Result):
    system: str
    task: str
    quote: str
    file: str
    step: int | None


class Finding(Result):
    behaviour: str
    kind: str
    unit: str
    a: float
    b: float
    tasks: list[str]
    points: float
    lost: int
    won: int
    goes_with_flips: bool
    p_value: float
    also: list[str]
    example: Example


class Question(Result):
    question: str
    a: float
    b: float
    tasks_compared: int
    p_value: float


class Explanation(Result):
    _main_rows = "findings"

    a: Result
    b: Result
    level: float
    tasks_compared: int
    findings: list[Finding]
    flips: list[Flip]
    questions: list[Question]
    judge: Result | None
    inputs: Inputs | None
    warnings: list[str]


class MarginGate(Result):
    margin: float
    result: str


class CostRatio(Result):
    ratio: float
    low: float
    high: float


class DecisionCost(Result):
    reachable: bool
    more_tasks: int
    cost_usd: float | None


class Reach(Result):
    tasks: int
    cost_usd: float | None
    gap: float | None


class Comparison(InSuite):
    benchmarks: "list[Comparison] | None"
    benchmark: str
    edition: int | None
    verdict: str
    difference: float
    low: float
    high: float
    probability_better: float
    level: float
    margin: float
    tasks_run: int
    tasks_total: int
    a: Contender
    b: Contender
    won: list[str]
    lost: list[str]
    next_tasks: list[str]
    rerun_noise: RerunNoise
    guarantee: bool
    findings: list[Finding]
    flips: list[Flip]
    no_worse_than: MarginGate | None
    cost_ratio: CostRatio | None
    to_decide: DecisionCost | None
    # These are None unless a command was run.
    reach: Reach | None
    stopped: str | None
    charged_usd: float | None
    broken_runs: int | None
    reused_runs: int | None
    history: list[Result] | None
    inputs: Inputs | None
    warnings: list[str]

    def _rows(self, key: str | None = None) -> list[dict[str, Any]]:
        """Its main rows are the two sides, unless it is only the forecast of a dry run."""
        return [dict(self.a), dict(self.b)] if key is None and "a" in self else super()._rows(key)


class RankedSystem(Score):
    system: str
    alone: Score
    chance_best: float
    tasks_run: int
    runs: int
    cost_per_task_usd: float | None
    spent_usd: float | None
    on_frontier: bool
    levels: Result | None
    benchmarks: list[Result] | None
    warnings: list[str]


class Step(Result):
    size: float
    low: float
    high: float


class Effect(Step):
    factor: str
    level: str


class Interaction(Step):
    factors: list[str]
    levels: list[str]


class Ranking(Result):
    _main_rows = "systems"

    benchmark: str
    edition: int | None
    level: float
    tasks_total: int
    rerun_noise: RerunNoise
    systems: list[RankedSystem]
    effects: list[Effect] | None
    interactions: list[Interaction] | None
    benchmarks: list[Result] | None
    inputs: Inputs | None
    warnings: list[str]


class Race(Ranking):
    winner: str
    chance_within_margin: float
    margin: float
    runs: int
    stopped: str
    charged_usd: float
    broken_runs: int
    reused_runs: int
    out: str


class Version(Score):
    system: str
    date: str
    tasks_run: int
    alone: Score
    over_reruns: Score
    warnings: list[str]


class Change(Step):
    system: str
    earliest: str
    latest: str
    chance: float
    findings: list[Finding]


class Trend(Result):
    _main_rows = "versions"

    benchmark: str
    edition: int | None
    level: float
    margin: float
    order: str
    order_in_words: str
    versions: list[Version]
    changes: list[Change]
    headline: Change | None
    findings: list[Finding]
    keep: str
    rerun_noise: RerunNoise
    overall: Step
    next_tasks: list[str]
    inputs: Inputs | None
    warnings: list[str]


class Day(Score):
    verdict: str
    system: str
    date: str
    baseline: float
    accepted: bool
    tasks_run: int
    runs: int
    tasks_total: int
    spent_usd: float | None
    full_cost_usd: float | None


class Watch(Day):
    _main_rows = "days"

    level: float
    margin: float
    could_miss: float | None
    slide_days: int
    flaky: list[str]
    flips: list[Flip]
    findings: list[Finding]
    saved_usd: float | None
    days: list[Day]
    # These are None unless a command was run.
    stopped: str | None
    charged_usd: float | None
    broken_runs: int | None
    reused_runs: int | None
    inputs: Inputs | None
    warnings: list[str]


class Prediction(Score):
    system: str
    draw: int
    truth: float


class ProxyWorth(Result):
    runs: float
    runs_beyond_mean: float
    cost_usd: float | None
    runs_cost_usd: float | None
    cost_fraction: float | None


class BacktestRow(Result):
    method: str
    select: str
    budget: int
    mae: float
    mae_se: float
    bias: float
    coverage: float
    coverage_se: float
    width: float
    width_se: float
    kendall: float
    spearman: float
    pairwise: float | None
    preference: float | None
    worth: ProxyWorth | None
    cost_usd: float | None
    predictions: list[Prediction] | None


class _Backtest(Result):
    _main_rows = "rows"

    benchmark: str
    holdout: str
    level: float
    folds: int
    systems: int
    rows: list[BacktestRow]
    inputs: Inputs | None
    warnings: list[str]


class Backtest(_Backtest):
    tasks: int
    probes: list[Result] | None


class _Audited(Result):
    systems: int
    mae: float
    bias: float
    coverage: float
    biased: bool
    under_covered: bool


class AuditGroup(_Audited):
    by: str
    name: str


class DriftedTask(Result):
    benchmark: str
    task: str
    expected: float
    observed: float
    p_value: float


class SuspectTask(Result):
    task: str
    cause: str
    reason: str
    expected: float
    observed: float


class AuditedSystem(Score):
    system: str
    truth: float


class Audit(_Audited):
    _main_rows = "predictions"

    benchmark: str
    edition: int | None
    refresh: str | None
    proxy: bool
    budget: int
    level: float
    references_left_out: int
    tasks_checked: int
    groups: list[AuditGroup]
    drifted: list[DriftedTask]
    suspect_tasks: list[SuspectTask]
    retire: str | None
    retire_saturated: str | None
    predictions: list[AuditedSystem]
    refit: bool
    reasons: list[str]
    inputs: Inputs | None
    warnings: list[str]


class ProxyBacktest(_Backtest):
    instances: int
    mean_mae: float


class ProxySkill(Result):
    mae: float | None
    mean_mae: float | None
    beats_mean: bool


class ProxyInstance(Result):
    benchmark: str
    id: str
    position: int | None


class ProxySet(ProxySkill):
    instances: list[ProxyInstance]
    flags: list[str] | None
    half_width: float


class ProxyPlan(Result):
    _main_rows = "instances"

    target: str
    instances: list[ProxyInstance]
    flags: list[str] | None
    sets: list[ProxySet]
    overlap: float
    inputs: Inputs | None
    warnings: list[str]


class ProxyForecast(Score):
    system: str
    sd: float
    rank: int
    instances_used: int
    instances_run: int


class ProxyPreference(Result):
    reference: str
    reference_score: float
    probability_better: float


class ProxyEstimate(ProxyForecast, ProxySkill):
    target: str
    method: str
    level: float
    rank_of: int
    preferences: list[ProxyPreference] | None
    inputs: Inputs | None
    warnings: list[str]


class ProxyCandidate(ProxyForecast):
    probability_best: float
    probability_above: float | None
    deserves_runs: bool


class ProxyScreen(Result):
    _main_rows = "candidates"

    target: str
    level: float
    above: float | None
    candidates: list[ProxyCandidate]
    inputs: Inputs | None
    warnings: list[str]
