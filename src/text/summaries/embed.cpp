#include "fewrun/summaries.hpp"

#include <algorithm>
#include <array>
#include <ctime>
#include <functional>

#include "bank/bank.hpp"
#include "core/file_lock.hpp"
#include "fewrun/error.hpp"
#include "text/chat/prompts.hpp"
#include "text/encoders/encoder.hpp"
#include "text/summaries/trace_selection.hpp"
#include "text/trace_text.hpp"

namespace fewrun {
namespace {

using Passages = std::vector<text::Passage>;

// These limit memory use and the work lost to an interruption. The remote limit is lower, because
// an endpoint's work costs money.
constexpr std::size_t local_items_per_commit = 256;
constexpr std::size_t remote_items_per_commit = 16;

/// A task, trace or summary to embed. Its vector is the concatenation of its passages' embeddings.
struct EmbeddingItem {
  std::function<Passages()> passages;
  std::function<void(const std::vector<float>&)> store;
};

Passages trace_ends(const Trace& trace) {
  constexpr std::size_t end_bytes = 32'000;  // About the 8,000 tokens of a long-context encoder.
  std::string whole = text::steps_text(trace, std::string::npos);
  if (!trace.patch.empty()) whole += "Patch: " + text::excerpt(trace.patch, 2000);
  return {{.text = std::string(text::head_of(whole, end_bytes))},
          {.text = std::string(text::tail_of(whole, end_bytes)), .keep_end = true}};
}

/// A vector of the kind "pta" is of the whole summary, as published, so an encoder that reads 256
/// tokens cuts off the edits and the course. Every other kind has one passage for each field.
Passages summary_passages(const std::string& kind, const std::string& summary) {
  Passages passages;
  for (auto& [name, words] : text::stored_fields(summary)) {
    if (kind == "pta" && !passages.empty()) {
      passages.back().text += "\n" + words;
    } else {
      passages.push_back({.text = std::move(words)});
    }
  }
  return passages;
}

std::unique_ptr<text::Encoder> chosen_encoder(const EmbedOptions& options) {
  if (!options.endpoint.url.empty()) {
    if (!options.encoder_folder.empty())
      fail("give {} or {}, not both", option_name("encoder"), option_name("endpoint"));
    return text::endpoint_encoder(options.endpoint, options.max_chars);
  }
  if (!options.endpoint.model.empty()) {
    fail("{} names a model at {}; for a model in a folder, give {}", option_name("model"),
         option_name("endpoint"), option_name("encoder"));
  }
  return text::onnx_encoder(options.encoder_folder.empty()
                                ? text::default_encoder_folder(options.progress)
                                : options.encoder_folder);
}

class BankEmbedder {
 public:
  BankEmbedder(bank::Bank& bank, const EmbedOptions& options)
      : bank_(bank),
        options_(options),
        runs_(select_traces(bank, options.traces)),
        encoder_(chosen_encoder(options)),
        result_{.encoder = encoder_->name()} {}

  EmbedResult run() && {
    if (wanted("task")) embed_tasks();
    if (wanted("raw")) embed_traces();
    for (const bank::SummaryKind& kind : bank_.summary_kinds()) {
      if (wanted(kind.kind)) embed_summaries(kind);
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] bool wanted(std::string_view kind) const {
    return options_.kinds.empty() || std::ranges::contains(options_.kinds, kind);
  }

  void embed_tasks() {
    const VectorSpace space{.kind = "task", .encoder = result_.encoder};
    std::vector<EmbeddingItem> items;
    int cached = 0;
    for (const std::string& benchmark : bank_.benchmarks()) {
      if (!options_.traces.benchmark.empty() && benchmark != options_.traces.benchmark) continue;
      const auto stored = bank_.task_vectors(benchmark, space);
      cached += static_cast<int>(stored.size());
      for (const TaskInfo& task : bank_.tasks(benchmark)) {
        if (task.text.empty() || stored.contains(task.id)) continue;
        items.push_back({[task] { return Passages{{.text = task.text}}; },
                         [&, benchmark, id = task.id](const std::vector<float>& values) {
                           bank_.store_task_vector(benchmark, id, space, values);
                         }});
      }
    }
    embed_items({.space = space, .cached = cached}, items);
  }

  void embed_traces() {
    embed_runs({.kind = "raw", .encoder = result_.encoder}, runs_,
               [&](TraceId id) { return trace_ends(bank_.trace(id)); });
  }

  void embed_summaries(const bank::SummaryKind& kind) {
    std::vector<bank::TracedRun> runs = runs_;
    std::erase_if(runs, [&](const auto& run) { return !bank_.summary(run.trace, kind); });
    const auto embed_as = [&](const std::string& vector_kind) {
      embed_runs({vector_kind, result_.encoder, kind.summarizer}, runs, [&](TraceId id) {
        return summary_passages(vector_kind, bank_.summary(id, kind)->text);
      });
    };
    embed_as(kind.kind);
    if (kind.kind == "pta") embed_as("pta-parts");
  }

  void embed_runs(const VectorSpace& space, std::span<const bank::TracedRun> runs,
                  const std::function<Passages(TraceId)>& passages_of) {
    std::vector<EmbeddingItem> items;
    for (const bank::TracedRun& run : runs) {
      if (bank_.vector(run.trace, space)) continue;
      items.push_back({[&] { return passages_of(run.trace); },
                       [&](const std::vector<float>& values) {
                         bank_.store_vector(run.trace, space, values);
                       }});
    }
    embed_items({.space = space, .cached = static_cast<int>(runs.size() - items.size())}, items);
  }

  void embed_items(EmbeddedSpace counts, std::span<const EmbeddingItem> items) {
    const std::size_t items_per_commit =
        options_.endpoint.url.empty() ? local_items_per_commit : remote_items_per_commit;
    for (std::size_t done = 0; done < items.size();) {
      const auto chunk = items.subspan(done, std::min(items_per_commit, items.size() - done));
      if (options_.progress)
        options_.progress("Embedding " + counts.space.kind, done, items.size());
      embed_chunk(chunk);
      done += chunk.size();
    }
    counts.embedded = static_cast<int>(items.size());
    if (counts.embedded + counts.cached > 0) result_.spaces.push_back(std::move(counts));
  }

  void embed_chunk(std::span<const EmbeddingItem> items) {
    std::vector<Passages> by_item(items.size());
    parallel_for(std::ssize(items), [&](int at) { by_item[at] = items[at].passages(); });
    Passages all;
    for (const Passages& passages : by_item)
      all.insert(all.end(), passages.begin(), passages.end());

    const std::clock_t start = std::clock();
    const text::Embeddings embeddings = encoder_->encode(all);
    result_.encoding_cpu_seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;

    bank_.transact([&] {
      auto next = embeddings.begin();
      for (std::size_t at = 0; at < items.size(); ++at) {
        std::vector<float> values;
        for (const auto end = next + std::ssize(by_item[at]); next != end; ++next) {
          values.insert(values.end(), next->begin(), next->end());
        }
        items[at].store(values);
      }
    });
  }

  bank::Bank& bank_;
  const EmbedOptions& options_;
  std::vector<bank::TracedRun> runs_;
  std::unique_ptr<text::Encoder> encoder_;
  EmbedResult result_;
};

std::string how_to_get(std::string_view kind) {
  if (kind == "task") return "import the tasks' texts with --tasks";
  if (kind == "raw") return "import the runs' traces";
  return fmt::format("run `fewrun summarize --kind {}` first", kind);
}

}  // namespace

EmbedResult embed(const std::filesystem::path& bank_path, const EmbedOptions& options) {
  for (const std::string& kind : options.kinds) {
    if (!std::ranges::contains(std::array{"task", "raw", "rubric", "generic-rubric", "pta"},
                               kind)) {
      fail("{} is '{}', but must be task, raw, rubric, generic-rubric or pta", option_name("kind"),
           kind);
    }
  }
  bank::Bank bank(bank_path);
  const FileLock lock(bank_path, options.progress);
  EmbedResult result = BankEmbedder(bank, options).run();
  for (const std::string& kind : options.kinds) {
    if (std::ranges::none_of(result.spaces, [&](auto& it) { return it.space.kind == kind; })) {
      result.warnings.push_back(
          fmt::format("there is nothing of kind '{}' to embed: {}", kind, how_to_get(kind)));
    }
  }
  if (result.spaces.empty()) {
    throw Error(result.warnings.empty() ? "the bank has no traces and no task texts to embed"
                                        : result.warnings.front());
  }
  return result;
}

}  // namespace fewrun
