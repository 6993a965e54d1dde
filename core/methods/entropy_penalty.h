#pragma once

#include "core/methods/head_scores.h"

namespace headwise {

// FRAQ's calibration of an induction head. It searches the range and the gain of the head's rows of Q for the least
// HeadScores::induction_loss().
void sharpen_head(const ScoreMatrix& queries, const ScoreMatrix& keys, int64_t head, const HeadScores& sample,
                  const Progress& progress);

}  // namespace headwise
