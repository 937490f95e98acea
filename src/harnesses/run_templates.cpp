#include "harnesses/run_templates.hpp"

#include <algorithm>
#include <array>

#include "core/names.hpp"
#include "fewrun/error.hpp"

namespace fewrun {
namespace {

/// How each harness names a benchmark. An empty field means that it cannot run it.
struct BenchmarkFlags {
  /// The first row counts whose family is in the benchmark's name, and whose part starts a word.
  std::string_view family;
  std::string_view part;
  std::string_view subset;  ///< For SWE-agent and mini-swe-agent.
  std::string_view split;
  std::string_view data_set;  ///< For the SWE-bench grader.
  std::string_view openhands_program;
  std::string_view openhands_flags;
};

constexpr BenchmarkFlags verified_flags{
    "swebench",       "verified", "verified", "test", "SWE-bench/SWE-bench_Verified",
    "swebench-infer", ""};

/// SWT-Bench has the ids of SWE-bench Verified, so running the wrong one would fail nowhere.
constexpr std::array<BenchmarkFlags, 9> benchmark_flags{{
    {"", "swt", "", "", "", "swtbench-infer", ""},
    {"", "gaia", "", "", "", "gaia-infer", "--level 2023_all --split validation"},
    {"", "commit0", "", "", "", "commit0-infer", ""},
    {"swebench", "lite", "lite", "test", "SWE-bench/SWE-bench_Lite", "swebench-infer",
     "--dataset princeton-nlp/SWE-bench_Lite --split test"},
    {"swebench", "multilingual", "multilingual", "test", "SWE-bench/SWE-bench_Multilingual",
     "swebenchmultilingual-infer", ""},
    {"swebench", "multimodal", "multimodal", "dev", "SWE-bench/SWE-bench_Multimodal",
     "swebenchmultimodal-infer", ""},
    verified_flags,
    {"swebenchpro", "pro", "", "", "", "swebenchpro-infer", ""},
    {"swebench", "test", "full", "test", "SWE-bench/SWE-bench", "swebench-infer",
     "--dataset princeton-nlp/SWE-bench --split test"},
}};

/// All empty for a benchmark that is not known.
BenchmarkFlags flags_for(std::string_view benchmark) {
  if (benchmark.empty()) return verified_flags;
  const std::vector<std::string> words = name_words(benchmark);
  for (const BenchmarkFlags& flags : benchmark_flags) {
    const auto is_named = [&](std::string_view word) { return word.starts_with(flags.part); };
    if (folded_name(benchmark).contains(flags.family) && std::ranges::any_of(words, is_named))
      return flags;
  }
  return {};
}

}  // namespace

bool has_benchmark_flags(std::string_view benchmark) { return !flags_for(benchmark).part.empty(); }

HarnessTemplate harness_template(std::string_view harness, std::string_view benchmark) {
  const BenchmarkFlags flags = flags_for(benchmark);
  const auto required = [&](std::string_view value) {
    if (!value.empty()) return std::string(value);
    fail("the template for {} cannot run {}: give {}, where {{select}} stands for its flags",
         harness, benchmark, option_name("cmd"));
  };
  if (harness == "harbor")
    return {"harbor run", "", "{select} -o {out} --job-name {name}", "--model -m"};
  if (harness == "inspect") {
    return {"inspect eval", "",    "{select} --log-dir {out} --log-format json --no-fail-on-error",
            "--model",      false, 10};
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
            "{select} --output-dir {out}", "", flags.part != "gaia"};
  }
  fail("there is no ready template for {}: give {}, where {{select}} stands for its flags", harness,
       option_name("cmd"));
}

}  // namespace fewrun
