#include "core/Kairos_Ranks.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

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

MPI_Comm duplicateOf(MPI_Comm comm) {
  MPI_Comm_dup(comm, &comm);
  return comm;
}

int forgetNodeShare(MPI_Comm, int, void *share, void *) {
  delete static_cast<NodeShare *>(share);
  return MPI_SUCCESS;
}

}  // namespace

Ranks::Ranks(MPI_Comm comm) : comm_(comm) {
  MPI_Comm_rank(comm, &rank_);
  MPI_Comm_size(comm, &size_);
}

// Nothing here allocates before all ranks know the error.
void Ranks::settle(const std::function<void()> &work) const {
  struct {
    kairos_status status;
    char message[messageLimit];
  } report;
  Fault::Order order{-std::numeric_limits<double>::infinity(), 0};
  const auto note = [&](const Cause &cause) {
    report.status = cause.status;
    std::snprintf(report.message, sizeof report.message, "%s", cause.message);
    return true;
  };
  bool reports = false;
  try {
    work();
  } catch (const Fault &fault) {
    reports = note(currentCause());
    order = fault.order();
  } catch (...) {
    reports = note(currentCause());
  }
  if (!reduced<int64_t>(reports, MPI_MAX)) return;

  // Of the ranks that failed, the first in line reports.
  const auto keepLeast = [&](auto key) {
    reports &= key == reduced(reports ? key : std::numeric_limits<decltype(key)>::max(), MPI_MIN);
  };
  keepLeast(std::fmin(order.first, std::numeric_limits<double>::max()));
  keepLeast(order.second);
  MPI_Bcast(&report, sizeof report, MPI_BYTE, int(reduced<int64_t>(reports ? rank_ : size_, MPI_MIN)), comm_);
  throw Error(report.status, report.message);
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

Duplicate::Duplicate(MPI_Comm comm) : Ranks(duplicateOf(comm)) {}

Duplicate::~Duplicate() {
  MPI_Comm own = comm();
  int ended = 0;
  MPI_Finalized(&ended);
  if (!ended) MPI_Comm_free(&own);
}

// MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
void atMpiFinalize(void (*action)()) {
  const auto run = [](MPI_Comm, int, void *attribute, void *) {
    reinterpret_cast<void (*)()>(attribute)();
    return MPI_SUCCESS;
  };
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run, &key, nullptr);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, reinterpret_cast<void *>(action));
  MPI_Comm_free_keyval(&key);
}

NodeShare nodeShare(const Ranks &ranks) {
  static int key = MPI_KEYVAL_INVALID;
  if (key == MPI_KEYVAL_INVALID) {
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forgetNodeShare, &key, nullptr);
    atMpiFinalize([] { MPI_Comm_free_keyval(&key); });
  }
  NodeShare *share = nullptr;
  int found = 0;
  MPI_Comm_get_attr(ranks.comm(), key, &share, &found);
  if (found) return *share;

  ranks.requireMemory();
  MPI_Comm node;
  MPI_Comm_split_type(ranks.comm(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const Ranks neighbors(node);
  share = new NodeShare{neighbors.rank(), neighbors.size(), shareOfCores(node)};
  MPI_Comm_free(&node);
  MPI_Comm_set_attr(ranks.comm(), key, share);
  return *share;
}

}  // namespace Kairos::Details
