// Jacobi's eigenvalue method, as a portable team kernel. The indices are paired like the players of a round-robin
// tournament. So all rotations of a round touch different rows, and a team can apply them at once.
#include <cfloat>

#include "core/Kairos_Teams.hpp"
#include "solver/eigen/Kairos_Eigensolver.hpp"

namespace Kairos::Details {
namespace {

/// The method converges quadratically, so only a failure reaches this limit.
constexpr int mostSweeps = 60;

/// Decomposes one matrix for each index. The matrix is copied to the team's workspace and rotated there until it is
/// diagonal, while its own array accumulates the eigenvectors.
struct JacobiKernel {
  Eigenproblems problems;
  double *workspace;

  /// A team's workspace holds the matrix, and three numbers for each pair of a round.
  static KAIROS_FUNCTION int64_t slotSize(int order) { return int64_t(order) * order + 3 * order + 3; }

  /// The two indices that meet at one table in one round. If the order is odd, q may equal it, and p then sits the
  /// round out.
  struct Pair {
    int p, q;
  };
  static KAIROS_FUNCTION Pair pairOf(int round, int table, int players) {
    const int circle = players - 1;
    return {(round + table) % circle, table == 0 ? circle : (round + circle - table) % circle};
  }

  /// Rotates (x, y) by an angle with this sine, where `halfTangent` is the tangent of half the angle. In this form, the
  /// rounding of a small rotation does not stretch the vectors.
  static KAIROS_FUNCTION void rotate(double &x, double &y, double sine, double halfTangent) {
    const double oldX = x;
    x -= sine * (y + halfTangent * x);
    y += sine * (oldX - halfTangent * y);
  }

  template <class Team>
  KAIROS_FUNCTION void operator()(const Team &team, int slot, int64_t item) const {
    const int n = problems.order;
    const int tables = (n + 1) / 2;
    const int players = 2 * tables;
    double *v = problems.matrices + item * n * n;
    double *a = workspace + slot * slotSize(n);
    double *sine = a + int64_t(n) * n;
    double *halfTangent = sine + tables;
    double *turned = halfTangent + tables;
    teamFor(team, n, n, [&](int i, int j) {
      a[i * n + j] = v[i * n + j];
      v[i * n + j] = i == j;
    });

    bool settled = false;
    for (int sweep = 0; sweep < mostSweeps && !settled; sweep++) {
      teamFor(team, tables, [&](int t) { turned[t] = 0; });
      for (int round = 0; round < players - 1; round++) {
        teamFor(team, tables, [&](int t) {
          const Pair pair = pairOf(round, t, players);
          sine[t] = 0;
          halfTangent[t] = 0;
          if (pair.q == n) return;

          const double app = a[pair.p * n + pair.p];
          const double aqq = a[pair.q * n + pair.q];
          const double apq = a[pair.p * n + pair.q];
          if (!(fabs(apq) > DBL_EPSILON * sqrt(fabs(app)) * sqrt(fabs(aqq)))) return;

          const double theta = (aqq - app) / (2 * apq);
          const double tangent = (theta < 0 ? -1 : 1) / (fabs(theta) + sqrt(1 + theta * theta));
          const double cosine = 1 / sqrt(1 + tangent * tangent);
          sine[t] = tangent * cosine;
          halfTangent[t] = sine[t] / (1 + cosine);
          turned[t] = 1;
        });

        // Rotate the rows of the matrix and of the eigenvectors.
        teamFor(team, tables, n, [&](int t, int j) {
          if (sine[t] == 0) return;
          const Pair pair = pairOf(round, t, players);
          rotate(a[pair.p * n + j], a[pair.q * n + j], sine[t], halfTangent[t]);
          rotate(v[pair.p * n + j], v[pair.q * n + j], sine[t], halfTangent[t]);
        });

        // Rotate the columns of the matrix.
        teamFor(team, tables, n, [&](int t, int i) {
          if (sine[t] == 0) return;
          const Pair pair = pairOf(round, t, players);
          rotate(a[i * n + pair.p], a[i * n + pair.q], sine[t], halfTangent[t]);
          if (i == pair.p) a[i * n + pair.q] = 0;
          if (i == pair.q) a[i * n + pair.p] = 0;
        });
      }

      // Every thread checks for itself whether the sweep rotated anything, before the next one clears the marks.
      settled = true;
      for (int t = 0; t < tables; t++) settled = settled && turned[t] == 0;
      team.barrier();
    }

    teamFor(team, n, [&](int i) {
      problems.eigenvalues[item * n + i] = a[i * n + i];
      if (i == 0) problems.status[item] = !settled;
    });
  }
};

class Jacobi : public Eigensolver {
 public:
  int64_t reserve(int order, int64_t count, size_t) override {
    slots_ = teamSlots(JacobiKernel::slotSize(order) * sizeof(double));
    Details::reserve(workspace_, "Kairos::Jacobi::workspace", slots_ * JacobiKernel::slotSize(order));
    return count;
  }

  void solve(const Eigenproblems &problems) override {
    forEachTeamInSpace("Kairos::Jacobi::solve", slots_, problems.count, JacobiKernel{problems, workspace_.data()});
  }

 private:
  int slots_ = 0;
  Array<double> workspace_;
};

}  // namespace

std::unique_ptr<Eigensolver> makeJacobi() { return std::make_unique<Jacobi>(); }

}  // namespace Kairos::Details
