#include "app/cli/reports.h"

#include <algorithm>
#include <map>

#include "app/cli/terminal.h"
#include "core/base/byte_size.h"
#include "core/model/family.h"

namespace headwise {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Ceiling, device, gigabytes_per_second, tokens_per_second)

namespace {

constexpr std::string_view kCeilingsNote =
    "Ceilings are memory bandwidth over bytes per token, in tokens a second. Real speeds are lower.\n";

Json or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

std::string format_kl(double kl) { return std::format("{:.{}f}", kl, kl < 0.001 ? 6 : 4); }

std::string shape_text(const Profile& profile) {
  const Architecture& model = profile.architecture;
  const LayerShape& layer = model.layers.front();
  return std::format(
      "{}: {} weights, {} family\n"
      "{} layers of width {}; {} heads of size {} over {} key heads; MLP width {}\n"
      "Vocabulary {}, {} embedding; context {}\n",
      profile.model_name, with_commas(model.parameters()), model.family->model_type, model.layer_count(), model.width,
      layer.heads, layer.head_size, layer.key_heads, layer.mlp_width, with_commas(model.vocabulary),
      model.tied ? "tied" : "untied", with_commas(model.context));
}

Json shape_json(const Profile& profile) {
  const Architecture& model = profile.architecture;
  const LayerShape& layer = model.layers.front();
  return {{"model", profile.model_name},
          {"family", model.family->model_type},
          {"parameters", model.parameters()},
          {"layers", model.layer_count()},
          {"width", model.width},
          {"heads", layer.heads},
          {"key_heads", layer.key_heads},
          {"head_size", layer.head_size},
          {"mlp_width", layer.mlp_width},
          {"vocabulary", model.vocabulary},
          {"context", model.context},
          {"tied", model.tied}};
}

// A column for each size, which keeps the table narrow however many devices there are.
std::string sizes_table(const std::vector<SizeEstimate>& sizes, bool plain) {
  std::vector<std::vector<std::string>> rows;
  const auto add_row = [&](const std::string& title, auto cell) {
    rows.push_back({title});
    std::ranges::transform(sizes, std::back_inserter(rows.back()), cell);
  };
  add_row(plain ? "Code bits" : "Bits per weight",
          [&](auto& size) { return std::format("{:.{}f}", size.bits, plain ? 0 : 2); });
  add_row("Bytes", [](auto& size) { return with_commas(size.bytes); });
  add_row("GiB", [](auto& size) { return std::format("{:.2f}", size.bytes / 0x1p30); });
  add_row("Bytes per token", [](auto& size) { return with_commas(size.bytes_per_token); });
  if (sizes.front().predicted_kl) add_row("Predicted KL", [](auto& size) { return format_kl(*size.predicted_kl); });
  for (size_t i = 0; i < sizes.front().ceilings.size(); ++i) {
    add_row("Ceiling, " + sizes.front().ceilings[i].device,
            [&](auto& size) { return std::format("{:.1f}", size.ceilings[i].tokens_per_second); });
  }
  return format_table(rows);
}

std::string provenance_text(const Provenance& used) {
  if (used.calibration_tokens == 0) return std::format("{}; no calibration was needed", used.device);
  const int64_t bundled = used.calibration_tokens - used.tokens_from_file;
  const std::string source = used.tokens_from_file == 0 ? "of the bundled text"
                             : bundled == 0 ? "of your text"
                                            : std::format("({} of your text, which has no more, and {} bundled)",
                                                          with_commas(used.tokens_from_file), with_commas(bundled));
  const std::string shortage =
      used.tokens_wanted > used.calibration_tokens
          ? std::format(", of {} wanted; --calibration takes a longer text", with_commas(used.tokens_wanted))
          : "";
  return std::format("{}; calibrated in {} on {} tokens {}{}", used.device, used.precision,
                     with_commas(used.calibration_tokens), source, shortage);
}

std::string roles_table(const std::vector<HeadProfile>& heads) {
  constexpr size_t kThreeBits = 1;
  std::vector<std::vector<std::string>> rows{{"Role", "Heads", "Global", "Mean QFS at 3 bits"}};
  for (const Role role : kRoles) {
    int count = 0;
    int global = 0;
    double qfs = 0;
    for (const HeadProfile& head : heads) {
      if (head.role != role) continue;
      ++count;
      global += is_global(head.features) ? 1 : 0;
      qfs += head.qfs[kThreeBits];
    }
    rows.push_back({std::string(name_of(role)), std::to_string(count), std::to_string(global),
                    count > 0 ? std::format("{:.3f}", qfs / count) : "-"});
  }
  return format_table(rows);
}

std::string probes_table(const std::vector<Probe>& probes) {
  std::vector<std::vector<std::string>> rows{{"Probe", "Layers", "Format", "Predicted KL", "Measured KL", "Ratio"}};
  for (const Probe& probe : probes) {
    rows.push_back({probe.part, probe.first_layer < 0 ? "-" : std::format("{}-{}", probe.first_layer, probe.last_layer),
                    probe.format, std::format("{:.5f}", probe.predicted_kl), std::format("{:.5f}", probe.measured_kl),
                    probe.predicted_kl > 0 ? std::format("{:.2f}", probe.measured_kl / probe.predicted_kl) : "-"});
  }
  return format_table(rows);
}

std::string formats_text(const FormatChoice& choice) {
  std::string text;
  for (const Format& format : formats()) {
    const auto count = std::ranges::count(choice, &format, [](const auto& entry) { return entry.second; });
    if (count > 0) text += std::format("{}{} {}", text.empty() ? "" : ", ", count, format.name);
  }
  return text;
}

}  // namespace

Report inspect_report(const Profile& profile, const std::vector<SizeEstimate>& sizes, bool plain, int64_t context) {
  Report report{std::format("{}\n{}\n{}", shape_text(profile), sizes_table(sizes, plain), kCeilingsNote),
                shape_json(profile)};
  report.text += context > 0 ? std::format("Bytes per token include a KV cache of {} tokens.\n", with_commas(context))
                             : "Bytes per token leave out the KV cache; --context adds it.\n";
  if (plain) {
    report.text += "Sizes are for plain rounding of the blocks, with the rest at 16 bits and no header.\n";
  } else if (profile.gguf_header_bytes == 0) {
    report.text += "Sizes leave out the GGUF header, since there is no tokenizer that Headwise can export.\n";
  }
  for (const SizeEstimate& size : sizes) {
    report.json["sizes"].push_back({{plain ? "code_bits" : "bits", size.bits},
                                    {"bytes", size.bytes},
                                    {"bytes_per_token", size.bytes_per_token},
                                    {"predicted_kl", or_null(size.predicted_kl)},
                                    {"ceilings", size.ceilings}});
  }
  return report;
}

Report tokenize_report(const std::vector<Token>& tokens) {
  Report report{.json = {{"ids", tokens}}};
  for (const Token token : tokens) report.text += std::to_string(token) + '\n';
  return report;
}

Report profile_report(const Profile& profile) {
  return {std::format("{}Measured on {}\n\n{}{}", shape_text(profile), provenance_text(profile.provenance),
                      roles_table(profile.heads), profile.probes.empty() ? "" : "\n" + probes_table(profile.probes)),
          to_json(profile)};
}

Report quantize_report(const QuantizeReport& result, const Path& output) {
  const Score::Difference& check = *result.check.from_reference;
  std::string ceilings;
  for (const Ceiling& ceiling : result.ceilings) {
    ceilings += std::format("  {:<14}{:.0f}\n", ceiling.device, ceiling.tokens_per_second);
  }
  Report report;
  report.text = std::format(
      "Wrote {}\n"
      "Size            {} ({} bytes), {:.2f} bits per weight\n"
      "Tensors         {}\n"
      "Predicted KL    {}\n"
      "Measured KL     {} +/- {} on {} unseen tokens; same top token for {:.1f}%\n"
      "Basis           {}\n"
      "Device          {}\n"
      "{}{}",
      output.string(), format_byte_size(result.bytes), with_commas(result.bytes), result.plan.bits,
      formats_text(result.plan.formats), format_kl(*result.plan.predicted_kl), format_kl(check.kl_mean),
      format_kl(check.kl_error), with_commas(result.check.tokens), 100 * check.same_top,
      result.balanced ? "balanced; for a LoRA made for the original, use --keep-basis" : "the original's",
      provenance_text(result.provenance), kCeilingsNote, ceilings);
  report.json = {{"output", output.string()},
                 {"bytes", result.bytes},
                 {"planned_bytes", result.plan.bytes},
                 {"bytes_per_token", result.plan.bytes_per_token},
                 {"bits", result.plan.bits},
                 {"predicted_kl", *result.plan.predicted_kl},
                 {"measured_kl", check.kl_mean},
                 {"measured_kl_error", check.kl_error},
                 {"same_top", check.same_top},
                 {"check_tokens", result.check.tokens},
                 {"balanced", result.balanced},
                 {"device", result.provenance.device},
                 {"precision", result.provenance.precision},
                 {"calibration_tokens", result.provenance.calibration_tokens},
                 {"ceilings", result.ceilings}};
  for (const auto& [tensor, format] : result.plan.formats) report.json["formats"][tensor] = format->name;
  return report;
}

Report evaluate_report(const EvaluateReport& result) {
  const Score& score = result.score;
  Report report{std::format("Scored          {} tokens in {} windows of {}\nPerplexity      {:.4f}\n",
                            with_commas(score.tokens), result.windows, result.context, score.perplexity),
                {{"perplexity", score.perplexity},
                 {"tokens", score.tokens},
                 {"windows", result.windows},
                 {"context", result.context}}};
  if (const auto& difference = score.from_reference) {
    report.text += std::format("Reference's     {:.4f}\nMean KL         {} +/- {}\nSame top token  {:.1f}%\n",
                               difference->reference_perplexity, format_kl(difference->kl_mean),
                               format_kl(difference->kl_error), 100 * difference->same_top);
    report.json.update({{"reference_perplexity", difference->reference_perplexity},
                        {"kl_mean", difference->kl_mean},
                        {"kl_error", difference->kl_error},
                        {"same_top", difference->same_top}});
  }
  return report;
}

}  // namespace headwise
