import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from measure_embedding import ODD_TEXTS, embed_with_fewrun, embed_with_peer
from mock_models import (
    Response,
    query,
    stored_vectors,
    word_counts,
    write_simulated_runs,
    write_trace,
)
from readback import unpacked


@pytest.fixture
def bank(fewrun, tmp_path):
    runs = write_simulated_runs(tmp_path / "runs", {"a": 0.2, "b": 0.8})
    tasks = [{"id": "t0", "text": "Fix the parser."}, {"id": "t1", "text": "Repair the parser."}]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    fewrun("import", "bank.db", runs, "--tasks", "tasks.jsonl")
    return tmp_path / "bank.db"


@pytest.fixture
def model(fewrun, bank):
    """The default encoder's folder, downloaded if need be."""
    done = fewrun("embed", bank, "--kind", "task", expect=None)
    if "could not be downloaded" in done.stderr:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    hub = Path(
        os.environ.get(
            "HF_HUB_CACHE", Path(os.environ.get("HF_HOME", cache / "huggingface")) / "hub"
        )
    )
    return next(hub.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/751bff*"))


def counts(result):
    return {space["kind"]: (space["embedded"], space["cached"]) for space in result["spaces"]}


def test_each_kind_has_its_shape_and_is_made_once(fewrun, bank, model, server):
    kinds = ("--kind", "rubric,pta", "--fields", "plan,result")
    fewrun("summarize", bank, "--endpoint", server.url, "--model", "mock", *kinds)
    result = fewrun.json("embed", bank)
    # The name is given only to a model that reproduces sentence-transformers on a probe.
    assert result["encoder"] == "all-MiniLM-L6-v2"
    assert counts(result) == {
        "task": (0, 2),
        "raw": (4, 0),
        "rubric": (4, 0),
        "pta": (4, 0),
        "pta-parts": (4, 0),
    }
    for kind, parts in {"raw": 2, "rubric": 2, "pta": 1, "pta-parts": 4}.items():
        lengths = np.linalg.norm(stored_vectors(bank, kind).reshape(4, parts, 384), axis=2)
        assert lengths == pytest.approx(1, abs=1e-5)
    assert all(embedded == 0 for embedded, _ in counts(fewrun.json("embed", bank)).values())


def test_vectors_do_not_depend_on_threads(fewrun, bank, model, tmp_path):
    shutil.copy(bank, tmp_path / "copy.db")
    fewrun("embed", bank, "--threads", 1)
    fewrun("embed", "copy.db", "--threads", 2)
    assert (stored_vectors(bank, "raw") == stored_vectors(tmp_path / "copy.db", "raw")).all()


def test_a_raw_vector_sees_the_very_end_of_a_long_trace(fewrun, model, tmp_path):
    steps = [("ls", "a file " * 100)] * 10
    write_trace(tmp_path / "long/a/t.json", "Go.", [*steps, ("pytest", "all tests passed")])
    write_trace(tmp_path / "long/b/t.json", "Go.", [*steps, ("pytest", "segmentation fault")])
    (tmp_path / "long/runs.csv").write_text("system,task,score\na,t,1\nb,t,0\n")
    fewrun("embed", "long", "--bank", "long.db")
    first, second = stored_vectors(tmp_path / "long.db", "raw").reshape(2, 2, 384)
    assert (first[0] == second[0]).all() and first[1] @ second[1] < 0.999


def test_a_folder_is_named_by_what_it_computes(fewrun, bank, model, tmp_path):
    folder = tmp_path / "encoder"
    folder.mkdir()
    assert "no model.onnx" in fewrun.error("embed", bank, "--encoder", folder)
    (folder / "model.onnx").symlink_to(model / "onnx/model.onnx")
    assert "no vocab.txt" in fewrun.error("embed", bank, "--encoder", folder)

    pieces = (model / "vocab.txt").read_text().split("\n")[:-1]
    vocabulary = {"type": "WordPiece", "vocab": {piece: at for at, piece in enumerate(pieces)}}
    (folder / "tokenizer.json").write_text(json.dumps({"model": vocabulary}))
    command = ("embed", bank, "--kind", "task", "--encoder", folder)
    assert fewrun.json(*command)["encoder"] == "all-MiniLM-L6-v2"
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 64}')
    assert fewrun.json(*command)["encoder"].startswith("onnx:")

    (folder / "model.onnx").unlink()
    (folder / "model.onnx").write_text("not a network")
    assert "cannot be used as an encoder" in fewrun.error(*command)


def test_a_bad_download_leaves_nothing_behind(fewrun, bank, server, tmp_path):
    server.fault = lambda request: Response("<html>Sign in</html>")
    hub = {**os.environ, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ENDPOINT": server.url}
    assert "HF_HUB_OFFLINE" in fewrun.error("embed", bank, env={**hub, "HF_HUB_OFFLINE": "1"})
    assert not server.requests
    assert "checksum" in fewrun.error("embed", bank, env={**hub, "HF_HUB_OFFLINE": "0"})
    assert not (tmp_path / "hub").exists()


@pytest.mark.parametrize(
    "pooling, length, suffix",
    [
        ({"pooling_mode_cls_token": True}, {"max_seq_length": 512}, "/512/first"),
        ({"pooling_mode": "cls"}, {}, "/512/first"),
        ({"pooling_mode": ["mean"]}, {"max_seq_length": None}, "/512"),
        ({"pooling_mode": "max"}, {}, None),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}, {}, None),
    ],
)
def test_pooling_and_length_are_read_in_either_form(
    fewrun, bank, model, tmp_path, pooling, length, suffix
):
    folder = tmp_path / "encoder"
    (folder / "1_Pooling").mkdir(parents=True)
    for name in ("onnx", "vocab.txt"):
        (folder / name).symlink_to(model / name)
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    (folder / "sentence_bert_config.json").write_text(json.dumps(length))
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 512}')
    command = ("embed", bank, "--kind", "task", "--encoder", folder)
    if suffix:
        assert fewrun.json(*command)["encoder"].endswith(suffix)
    else:
        assert "pools by max" in fewrun.error(*command)


def test_the_hub_gets_its_token_and_its_home_may_start_with_a_tilde(
    fewrun, bank, model, server, tmp_path
):
    server.fault = lambda request: Response("no", 404)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {
        "HOME": str(tmp_path),
        "HF_HOME": "~/hf",
        "HF_ENDPOINT": server.url,
        "HF_TOKEN": "made-up",
    }
    fewrun.error("embed", bank, env=environment)
    assert {request.headers["Authorization"] for request in server.requests} == {"Bearer made-up"}
    (tmp_path / "hf").mkdir()
    (tmp_path / "hf/hub").symlink_to(model.parents[2])
    fewrun("embed", bank, env=environment)


@pytest.mark.parametrize("status", [400, 413])
def test_batches_shrink_to_what_the_server_takes(fewrun, bank, server, status):
    server.fault = lambda request: (
        Response("too many", status) if len(request.body["input"]) > 1 else None
    )
    flags = ("--endpoint", server.url, "--model")
    assert counts(fewrun.json("embed", bank, *flags, "counts"))["raw"] == (4, 0)
    assert sum(len(request.body["input"]) > 1 for request in server.requests) == 1
    server.fault = lambda request: Response("too long", status)
    assert "--max-chars" in fewrun.error("embed", bank, *flags, "short")


def test_a_missing_runtime_is_named(fewrun, bank, tmp_path):
    environment = {**os.environ, "FEWRUN_ONNXRUNTIME": str(tmp_path / "absent.so")}
    assert "absent.so" in fewrun.error("embed", bank, "--encoder", tmp_path, env=environment)


def test_an_endpoint_gets_each_text_once_and_replies_are_matched_by_index(fewrun, bank, server):
    server.fault = lambda request: Response("busy", 429) if request.number == 0 else None
    result = fewrun.json("embed", bank, "--endpoint", server.url + "/v1/", "--model", "counts")
    assert result["encoder"] == "endpoint:counts (--max-chars 6000)"
    assert [len(request.body["input"]) for request in server.requests] == [2, 2, 4]
    [(floats,)] = query(bank, "SELECT floats FROM task_vectors WHERE task = 't0'")
    expected = np.array(word_counts("Fix the parser."))
    assert np.frombuffer(floats, np.float32) == pytest.approx(expected / np.linalg.norm(expected))


@pytest.mark.parametrize(
    "body",
    [
        '{"data": [{"embe',
        {"data": [{"embedding": [1]}]},
        {"data": [{"embedding": [1]}, {"embedding": [1, 2]}]},
    ],
)
def test_a_bad_reply_stores_nothing(fewrun, bank, server, body):
    server.fault = lambda request: Response(body)
    assert "the reply" in fewrun.error("embed", bank, "--endpoint", server.url, "--model", "counts")
    assert not query(bank, "SELECT * FROM task_vectors")


def test_a_default_fit_keeps_no_tasks_own_mean_of_embeddings(fewrun, server, tmp_path):
    write_simulated_runs(tmp_path / "runs", {f"s{at}": at / 11 for at in range(12)}, tasks=20)
    fewrun("embed", "runs", "--bank", "bank.db", "--endpoint", server.url, "--model", "counts")
    ranks = []
    for flags in ([], ["--public-runs"]):
        fewrun("fit", "bank.db", "-o", "cal.json", "--no-backtest", *flags)
        evidence = json.loads((tmp_path / "cal.json").read_text())["model"]["evidence"]
        (centres,) = (unpacked(one["centres"]) for one in evidence if one["input"]["kind"] == "raw")
        ranks.append(np.linalg.matrix_rank(centres - centres.mean(axis=0), tol=0.02))
    assert ranks[0] <= 1 and ranks[1] > 5


def test_a_kind_with_nothing_to_embed_says_how_to_get_it(fewrun, bank, server):
    flags = ("--endpoint", server.url, "--model", "counts", "--kind", "pta")
    assert "summarize --kind pta" in fewrun.error("embed", bank, *flags)


def test_from_traces_to_an_estimate_in_the_calibrations_space_only(fewrun, server, tmp_path):
    chat = ("--endpoint", server.url, "--input-price", 1000, "--output-price", 2000, "--model")
    encoder = ("--endpoint", server.url, "--kind", "rubric", "--model")
    write_simulated_runs(tmp_path / "runs", {f"s{at}": at / 11 for at in range(12)}, tasks=8)
    fewrun("summarize", "runs", "--bank", "bank.db", *chat, "mock")
    fewrun("embed", "bank.db", *encoder, "counts")
    fewrun("fit", "bank.db", "-o", "cal.json", "--method", "geometry-rubric")

    def prepare(name, skill, summarizer="mock", embedder="counts"):
        write_simulated_runs(tmp_path / name, {name: skill}, tasks=2)
        rubrics = ("--rubrics-from", "bank.db") if summarizer == "mock" else ()
        fewrun("summarize", name, "--bank", f"{name}.db", *rubrics, *chat, summarizer)
        fewrun("embed", f"{name}.db", *encoder, embedder)
        return "estimate", "cal.json", f"{name}.db"

    weak, strong = fewrun.json(*prepare("weak", 0.1)), fewrun.json(*prepare("strong", 0.9))
    assert strong["score"] - weak["score"] > 0.4
    assert strong["spent_usd"] == pytest.approx(2 * 0.2)
    assert "endpoint:other" in fewrun.error(*prepare("x", 0.5, embedder="other"))
    assert "other (prompt" in fewrun.error(*prepare("y", 0.5, summarizer="other"))


@pytest.mark.peers
def test_vectors_match_sentence_transformers(model):
    ours, theirs = embed_with_fewrun(ODD_TEXTS, threads=1), embed_with_peer(ODD_TEXTS, threads=1)
    assert (ours.vectors * theirs.vectors).sum(axis=1).min() >= 0.999
