#include "core/Kairos_Ranks.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <tuple>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace Kairos::Details {
namespace {

enum { announceTag = 0x4b41, deliverTag };

#ifdef _OPENMP
/// A core that n ranks may run on counts 1/n for each.
int shareOfCores(MPI_Comm node) {
  cpu_set_t mine;
  CPU_ZERO(&mine);
  sched_getaffinity(0, sizeof mine, &mine);
  std::vector<int> users(CPU_SETSIZE);
  for (int core = 0; core < CPU_SETSIZE; core++) users[core] = CPU_ISSET(core, &mine) ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, users.data(), CPU_SETSIZE, MPI_INT, MPI_SUM, node);
  double share = 1e-9;
  for (int core = 0; core < CPU_SETSIZE; core++) share += CPU_ISSET(core, &mine) ? 1.0 / users[core] : 0;
  return std::getenv("OMP_NUM_THREADS") ? omp_get_max_threads() : std::max(1, int(share));
}
#else
int shareOfCores(MPI_Comm) { return 1; }
#endif

int forgetNodeShare(MPI_Comm, int, void *share, void *) {
  delete static_cast<NodeShare *>(share);
  return MPI_SUCCESS;
}

}  // namespace

Ranks::Ranks(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
}

void Ranks::agree(const std::function<void()> &work) const {
  struct Claim {
    int64_t passed = 1;
    double order = -std::numeric_limits<double>::infinity();
    int64_t id = 0;
  } mine;
  std::optional<Error> error;
  try {
    work();
  } catch (const Fault &fault) {
    error = fault;
    std::tie(mine.order, mine.id) = fault.order();
  } catch (...) {
    error = currentError();
  }
  mine.passed = !error;
  if (reduced(mine.passed, MPI_MIN)) return;

  const auto claims = gather(mine);
  const auto first = std::min_element(claims.begin(), claims.end(), [](const Claim &a, const Claim &b) {
    return std::tie(a.passed, a.order, a.id) < std::tie(b.passed, b.order, b.id);
  });
  const int reporter = int(first - claims.begin());
  std::string message = error ? error->what() : "";
  int header[] = {error ? error->status() : KAIROS_OK, int(message.size())};
  MPI_Bcast(header, 2, MPI_INT, reporter, comm_);
  message.resize(header[1]);
  MPI_Bcast(message.data(), header[1], MPI_CHAR, reporter, comm_);
  throw Error(kairos_status(header[0]), message);
}

void Ranks::requireSame(const std::string &value, const char *what) const {
  const auto hash = int64_t(std::hash<std::string>()(value) >> 1);
  int64_t range[] = {hash, -hash};
  reduce(range, 2, MPI_MAX);
  require(range[0] == -range[1], "the ranks disagree on ", what);
}

void Ranks::reduce(void *values, size_t count, MPI_Datatype type, MPI_Op op) const {
  MPI_Allreduce(MPI_IN_PLACE, values, int(count), type, op, comm_);
}

std::vector<int64_t> Ranks::starts(int64_t count) const {
  std::vector<int64_t> starts{0};
  for (const int64_t share : gather(count)) starts.push_back(starts.back() + share);
  return starts;
}

int Ranks::ownerIn(const std::vector<int64_t> &starts, int64_t index) {
  return int(std::upper_bound(starts.begin(), starts.end(), index) - starts.begin()) - 1;
}

// The reduction also keeps a fast rank's next announcement from overtaking a slow rank's present one.
std::map<int, int64_t> Ranks::announce(const std::map<int, int64_t> &outgoing) const {
  std::vector<int> addressed(size_);
  for (const auto &entry : outgoing) addressed[entry.first] = 1;
  int senders = 0;
  MPI_Reduce_scatter_block(addressed.data(), &senders, 1, MPI_INT, MPI_SUM, comm_);

  std::vector<MPI_Request> requests(outgoing.size());
  auto request = requests.begin();
  for (const auto &[rank, count] : outgoing) MPI_Isend(&count, 1, MPI_INT64_T, rank, announceTag, comm_, &*request++);
  std::map<int, int64_t> incoming;
  for (int i = 0; i < senders; i++) {
    int64_t count = 0;
    MPI_Status status;
    MPI_Recv(&count, 1, MPI_INT64_T, MPI_ANY_SOURCE, announceTag, comm_, &status);
    incoming[status.MPI_SOURCE] = count;
  }
  MPI_Waitall(int(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  return incoming;
}

void Ranks::deliver(const std::vector<Parcel> &sends, const std::vector<Parcel> &receives, size_t itemBytes) const {
  MPI_Datatype item;
  MPI_Type_contiguous(int(itemBytes), MPI_BYTE, &item);
  MPI_Type_commit(&item);
  std::vector<MPI_Request> requests(sends.size() + receives.size());
  auto request = requests.begin();
  for (const Parcel &in : receives) MPI_Irecv(in.items, int(in.count), item, in.rank, deliverTag, comm_, &*request++);
  for (const Parcel &out : sends) MPI_Isend(out.items, int(out.count), item, out.rank, deliverTag, comm_, &*request++);
  MPI_Waitall(int(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  MPI_Type_free(&item);
}

NodeShare nodeShare(const Ranks &ranks) {
  static const int key = [] {
    int created = 0;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forgetNodeShare, &created, nullptr);
    return created;
  }();
  NodeShare *share = nullptr;
  int found = 0;
  MPI_Comm_get_attr(ranks.comm(), key, &share, &found);
  if (found) return *share;

  MPI_Comm node;
  MPI_Comm_split_type(ranks.comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const Ranks neighbors(node);
  share = new NodeShare{neighbors.rank(), neighbors.size(), shareOfCores(node)};
  MPI_Comm_free(&node);
  MPI_Comm_set_attr(ranks.comm(), key, share);
  return *share;
}

}  // namespace Kairos::Details
