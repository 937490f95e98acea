#include "harnesses/run_templates.hpp"

#include <algorithm>
#include <array>

#include "core/names.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

/// How each harness names a benchmark. An empty field means that it cannot run it.
struct BenchmarkFlags {
  std::string_view word;    ///< In the benchmark's name. The first row whose word is there counts.
  std::string_view subset;  ///< For SWE-agent and mini-swe-agent.
  std::string_view split;
  std::string_view data_set;  ///< For the SWE-bench grader.
  std::string_view openhands_program;
  std::string_view openhands_flags;
};

constexpr BenchmarkFlags verified_flags{
    "verified", "verified", "test", "SWE-bench/SWE-bench_Verified", "swebench-infer", ""};

/// SWT-Bench has the ids of SWE-bench Verified, so running the wrong one would fail nowhere.
constexpr std::array<BenchmarkFlags, 8> benchmark_flags{{
    {"swt", "", "", "", "swtbench-infer", ""},
    {"gaia", "", "", "", "gaia-infer", "--level 2023_all --split validation"},
    {"commit0", "", "", "", "commit0-infer", ""},
    {"lite", "lite", "test", "SWE-bench/SWE-bench_Lite", "swebench-infer",
     "--dataset princeton-nlp/SWE-bench_Lite --split test"},
    {"multilingual", "multilingual", "test", "SWE-bench/SWE-bench_Multilingual", "", ""},
    {"multimodal", "multimodal", "dev", "SWE-bench/SWE-bench_Multimodal",
     "swebenchmultimodal-infer", ""},
    verified_flags,
    {"test", "full", "test", "SWE-bench/SWE-bench", "swebench-infer",
     "--dataset princeton-nlp/SWE-bench --split test"},
}};

const BenchmarkFlags& flags_for(std::string_view benchmark) {
  const std::vector<std::string> words = name_words(benchmark);
  for (const BenchmarkFlags& flags : benchmark_flags) {
    const auto is_named = [&](std::string_view word) { return word.starts_with(flags.word); };
    // Words such as "lite" mean a part of SWE-bench only beside its name.
    const bool fits = flags.subset.empty() || folded_name(benchmark).contains("swebench");
    if (fits && std::ranges::any_of(words, is_named)) return flags;
  }
  return verified_flags;
}

}  // namespace

HarnessTemplate harness_template(std::string_view harness, std::string_view benchmark) {
  const BenchmarkFlags& flags = flags_for(benchmark);
  const auto required = [&](std::string_view value) {
    if (!value.empty()) return std::string(value);
    fail("the template for {} cannot run {}: give {}, where {{select}} stands for its flags",
         harness, benchmark, option_name("cmd"));
  };
  if (harness == "harbor")
    return {"harbor run", "", "{select} -o {out} --job-name {name}", "--model -m"};
  if (harness == "inspect") {
    return {"inspect eval", "", "{select} --log-dir {out} --log-format json --no-fail-on-error",
            "--model"};
  }
  if (harness == "lm-eval") return {"lm_eval", "", "{select} --log_samples --output_path {out}"};
  if (harness == "swe-bench") {
    return {"python -m swebench.harness.run_evaluation",
            fmt::format("--dataset_name {} --split {}", required(flags.data_set), flags.split),
            "--run_id {name} --report_dir {out} {select}"};
  }
  if (harness == "swe-agent") {
    return {fmt::format("sweagent run-batch --instances.type swe_bench --instances.subset {} "
                        "--instances.split {}",
                        required(flags.subset), flags.split),
            "", "{select} --output_dir {out}", "--agent.model.name", true};
  }
  if (harness == "mini-swe-agent") {
    return {fmt::format("mini-extra swebench --subset {} --split {}", required(flags.subset),
                        flags.split),
            "", "{select} -o {out}", "--model -m", true};
  }
  if (harness == "openhands") {
    // GAIA's runner grades its own answers.
    return {required(flags.openhands_program), std::string(flags.openhands_flags),
            "{select} --output-dir {out}", "", flags.word != "gaia"};
  }
  fail("there is no ready template for {}: give {}, where {{select}} stands for its flags", harness,
       option_name("cmd"));
}

}  // namespace fewrun
