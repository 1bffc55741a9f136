#pragma once

#include <ATen/core/Tensor.h>

#include "causalgan/scm/mechanisms/regression.h"

namespace causalgan {

/// A node's rows as its regression sees them. Rows in which the node and its parents have equal
/// values are kept once, which makes large discrete tables cheap.
struct DesignMatrix {
  /// `table` is [rows, nodes], without missing values in the node `index` or its parents.
  DesignMatrix(const Scm& scm, int index, const Regression& regression,
               std::span<const float> table);

  /// Adds up the weights of the table's rows for each distinct row.
  std::vector<double> merge(std::span<const double> row_weights) const;

  const Variable* node;
  std::vector<float> values;         ///< The node's own, for each distinct row.
  at::Tensor features;               ///< [features, distinct rows], in doubles.
  std::vector<std::int32_t> of_row;  ///< The distinct row that each row of the table is.
};

/// The negative log likelihood of a design matrix under a regression, as a function of its
/// coefficients. All tensors are doubles.
class Likelihood {
 public:
  /// `design` must outlive this.
  Likelihood(const DesignMatrix& design, const Regression& regression);

  std::int64_t size() const { return starts_.back(); }
  /// Where a predictor's coefficients start.
  std::int64_t start_of(std::size_t predictor) const { return starts_[predictor]; }

  struct Value {
    double loss = 0;
    at::Tensor gradient;
    at::Tensor hessian;  ///< Undefined unless it was asked for.
    at::Tensor
        by_row;  ///< [predictors, distinct rows]: each weighted row's loss by each predictor.
  };
  /// `weights` has an entry for each distinct row.
  Value evaluate(const at::Tensor& coefficients, std::span<const double> weights,
                 bool with_hessian = false) const;

  /// The predictors' values, [predictors, distinct rows].
  at::Tensor predict(const at::Tensor& coefficients) const;

  /// The gradient by the coefficients that follows from a Value::by_row.
  at::Tensor gradient(const at::Tensor& by_row) const;

 private:
  /// Whether many predictors all read every feature, so that one product serves them.
  bool is_one_matrix() const {
    return predictors_.size() > 4 && size() == std::ssize(predictors_) * design_->features.size(0);
  }
  /// Adds the Hessian of the rows from `first` on, given each one's by the predictors.
  void add_hessian(const at::Tensor& curvatures, std::int64_t first,
                   const at::Tensor& hessian) const;

  const DesignMatrix* design_;
  std::vector<Predictor> predictors_;
  std::vector<std::int64_t> starts_;
  Mixture mixture_;
  int outputs_;
  std::vector<Mixture::Place> places_;  // Empty for a discrete node.
};

}  // namespace causalgan
