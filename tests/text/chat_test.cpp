#include "core/text/chat.h"

#include <gtest/gtest.h>

#include <vector>

#include "kernels/error.h"

namespace headwise {
namespace {

constexpr std::string_view kChatMl =
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}";

TEST(ChatTest, RecognisesEachFormat) {
  const std::vector<Turn> turns{{"system", "S"}, {"user", "Q"}, {"assistant", "A"}, {"user", "R"}};
  const auto expect = [&](std::string_view chat_template, const std::string& text) {
    EXPECT_EQ(format_chat(chat_template, turns), text) << chat_template;
  };
  expect(kChatMl,
         "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nQ<|im_end|>\n<|im_start|>assistant\nA<|im_end|>\n"
         "<|im_start|>user\nR<|im_end|>\n<|im_start|>assistant\n");
  expect("<|im_start|>{{ m.role }}<|im_sep|>{{ m.content }}<|im_end|>",
         "<|im_start|>system<|im_sep|>S<|im_end|><|im_start|>user<|im_sep|>Q<|im_end|>"
         "<|im_start|>assistant<|im_sep|>A<|im_end|><|im_start|>user<|im_sep|>R<|im_end|>"
         "<|im_start|>assistant<|im_sep|>");
  expect("<|start_header_id|>{{ m.role }}<|end_header_id|>\n\n{{ m.content }}<|eot_id|>",
         "<|start_header_id|>system<|end_header_id|>\n\nS<|eot_id|>"
         "<|start_header_id|>user<|end_header_id|>\n\nQ<|eot_id|>"
         "<|start_header_id|>assistant<|end_header_id|>\n\nA<|eot_id|>"
         "<|start_header_id|>user<|end_header_id|>\n\nR<|eot_id|><|start_header_id|>assistant<|end_header_id|>\n\n");
  expect("[INST] <<SYS>>\n{{ system }}\n<</SYS>>\n\n{{ m.content }} [/INST]",
         "[INST] <<SYS>>\nS\n<</SYS>>\n\nQ [/INST] A </s><s>[INST] R [/INST]");
  expect("[INST] {{ m.content }} [/INST]", "[INST] S\n\nQ [/INST] A</s>[INST] R [/INST]");
  expect("[INST] {{ m.content }}[/INST]", "[INST] S\n\nQ[/INST] A</s>[INST] R[/INST]");
  expect("[INST]{{ m.content }}[/INST]", "[INST]S\n\nQ[/INST]A</s>[INST]R[/INST]");
  expect("[SYSTEM_PROMPT]{{ system }}[/SYSTEM_PROMPT][INST]{{ m.content }}[/INST]",
         "[SYSTEM_PROMPT]S[/SYSTEM_PROMPT][INST]Q[/INST]A</s>[INST]R[/INST]");
  expect("<start_of_turn>{{ role }}\n{{ m.content }}<end_of_turn>\n",
         "<start_of_turn>user\nS\n\nQ<end_of_turn>\n<start_of_turn>model\nA<end_of_turn>\n"
         "<start_of_turn>user\nR<end_of_turn>\n<start_of_turn>model\n");
  expect("<|user|>\n{{ m.content }}<|end|>\n{{ eos_token }}",
         "<|system|>\nS<|end|>\n<|user|>\nQ<|end|>\n<|assistant|>\nA<|end|>\n<|user|>\nR<|end|>\n<|assistant|>\n");
  expect("<|user|>\n{{ m.content + eos_token }}\n",
         "<|system|>\nS</s>\n<|user|>\nQ</s>\n<|assistant|>\nA</s>\n<|user|>\nR</s>\n<|assistant|>\n");
}

TEST(ChatTest, OpensNoTurnAfterTheAssistantAndCopiesBraces) {
  const std::vector<Turn> turns{{"user", "{0}"}, {"assistant", "}{"}};
  EXPECT_EQ(format_chat(kChatMl, turns), "<|im_start|>user\n{0}<|im_end|>\n<|im_start|>assistant\n}{<|im_end|>\n");
  EXPECT_EQ(format_chat(kChatMl, {}), "");
}

TEST(ChatTest, UsesTheModelsEndToken) {
  const std::vector<Turn> turns{{"user", "Q"}};
  EXPECT_EQ(format_chat("<|user|>\n{{ m.content + eos_token }}", turns, "<|done|>"),
            "<|user|>\nQ<|done|>\n<|assistant|>\n");
}

TEST(ChatTest, GivesNothingForAnUnknownFormat) {
  const std::vector<Turn> turns{{"user", "Q"}};
  EXPECT_EQ(format_chat("### Question: {{ m.content }}", turns), std::nullopt);
  EXPECT_EQ(format_chat("", turns), std::nullopt);
}

TEST(ChatTest, RefusesAnUnknownRole) {
  const std::vector<Turn> turns{{"narrator", "Q"}};
  EXPECT_THROW(format_chat(kChatMl, turns), Error);
}

}  // namespace
}  // namespace headwise
