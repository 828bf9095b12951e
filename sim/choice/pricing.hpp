#pragma once

#include <span>

#include "sim/choice/price_list.hpp"
#include "sim/predict/predict.hpp"
#include "sim/replay/recording.hpp"

namespace linkcast::choice {

// The system as it is sold. The prediction's target may be several such cards, or have lent links.
const models::System& system_sold(const predict::Prediction& prediction);

// A listed price is for an hour of one whole machine, or of one GPU if the system describes only one. A job pays for
// every machine that it runs on, even if it leaves GPUs idle. Nothing if the system has no price, or is only a guess.
std::optional<predict::Price> price_of(const PriceList& prices, const replay::Recording& recording,
                                       const predict::Prediction& prediction);

// How many of the system the job runs on.
std::size_t machines_for(const replay::Recording& recording, const predict::Prediction& prediction);

// The work of a run, in units of the recorded job. Added ranks each bring a batch of their own.
double work_of(const replay::Recording& recording, const what_if::WhatIf& what_if);

// Sets each prediction's price, and notes what is missing or not like for like.
void add_prices(const PriceList& prices, const replay::Recording& recording,
                std::span<predict::Prediction> predictions);

// Whether this prediction keeps the recording's GPU, and the next is of the same machine with its own. Only that one
// can be bought.
bool is_followed_by_own_gpu(std::span<const predict::Prediction> predictions, std::size_t index);

}  // namespace linkcast::choice
