#ifndef KAIROS_GAINFORM_HPP
#define KAIROS_GAINFORM_HPP

#include "analysis/Kairos_Letkf.hpp"

namespace Kairos::Details {

/// The LETKF with an augmented ensemble's covariance. The solver takes each row's augmented anomalies x̃, and gives the
/// mean's increment and u = x̃·√ρ·2/(x^(1/2) + x) of x = ρT̃. The row's own anomalies then become √ρ·x − (ρ/2)·u·S̃ᵀS.
class GainForm : public Method {
 public:
  void reserve(const Task &task, int card) override;
  void gather(const Task &) override { letkf_.gather(*inner_); }
  void check(const Task &) override { letkf_.check(*inner_); }
  Tally solve(const Task &) override { return letkf_.solve(*inner_); }

 private:
  int64_t update(const std::vector<StateField> &all, int64_t first, const kairos_batch &batch);
  int64_t updatePiece(const FieldRun &run, int64_t first, kairos_batch piece);

  Letkf letkf_;
  std::optional<Task> inner_;
  int64_t pieceSize_ = 0, slotSize_ = 0;
  int slots_ = 0;
  Array<double> rows_, scratch_;
};

}  // namespace Kairos::Details

#endif
