// The observation operator that Kairos offers, as a Tpetra::Operator.
#ifndef KAIROS_OBSERVATIONOPERATOR_HPP
#define KAIROS_OBSERVATIONOPERATOR_HPP

#include <Tpetra_Operator.hpp>
#include <memory>

#include "Kairos_Error.hpp"
#include "Kairos_Views.hpp"

namespace Kairos {

namespace Details {
class Interpolator;
}

/// A matrix-free H: it fetches the state at the stencils, interpolates, and applies the pointwise functions. All calls
/// but the getters are collective.
class KAIROS_EXPORT ObservationOperator : public Tpetra::Operator<double> {
 public:
  /// The `stack` covers this rank's observations in their local order. With fields, a point's dofs are numbered through
  /// the fields in turn.
  ObservationOperator(const Teuchos::RCP<const Map> &state, const Teuchos::RCP<const Map> &observations,
                      std::vector<Stencils> stack);
  ~ObservationOperator() override;

  Teuchos::RCP<const Map> getDomainMap() const override;
  Teuchos::RCP<const Map> getRangeMap() const override;
  /// y ← alpha·H(x) + beta·y, a column at a time. There is no transpose.
  void apply(const MultiVector &x, MultiVector &y, Teuchos::ETransp mode = Teuchos::NO_TRANS, double alpha = 1,
             double beta = 0) const override;

  /// The same H as a matrix. It is an error if any rank has a function.
  Teuchos::RCP<CrsMatrix> assemble() const;

 private:
  friend class Filter;
  std::unique_ptr<Details::Interpolator> interpolator_;
};

}  // namespace Kairos

#endif
