#ifndef KAIROS_RANKS_HPP
#define KAIROS_RANKS_HPP

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <type_traits>
#include <vector>

#include "core/Kairos_Digest.hpp"
#include "core/Kairos_Fault.hpp"

namespace Kairos::Details {

/// The collective operations that Kairos needs, on a communicator that somebody else owns. Each passes the thread's
/// Turn on while it waits.
class Ranks {
 public:
  /// Items to or from some of the ranks.
  template <class T>
  using ByRank = std::map<int, std::vector<T>>;

  struct Message {
    int rank;
    void *items;
    size_t count;
  };

  /// Something that all ranks must have alike, and its name in the error.
  struct Shared {
    Digest digest;
    const char *what;
  };

  class Blocking;

  explicit Ranks(MPI_Comm comm);
  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Returns what `work` returns; it must not communicate. If it throws on any rank, all ranks throw the same Error. A
  /// margin of memory is held meanwhile and then given back, so that the small allocations up to the next agreement
  /// cannot fail on one rank alone.
  template <class Work>
  auto agree(const Work &work) const {
    return conclude([&] {
      const Allocation held(margin());
      return work();
    });
  }

  /// Like agree, for work that must not fail for want of the margin, and may use it up.
  template <class Work>
  auto conclude(const Work &work) const {
    if constexpr (std::is_void_v<decltype(work())>) {
      settle(std::cref(work));  // as a std::function, a reference allocates nothing
    } else {
      std::optional<decltype(work())> result;
      const auto keep = [&] { result.emplace(work()); };
      settle(std::cref(keep));
      return std::move(*result);
    }
  }

  /// A memory error unless every rank could allocate `bytes` beyond the margin. It comes first in a call.
  void requireMemory(size_t bytes = 0) const {
    agree([&] { const Allocation trial(bytes); });
  }

  size_t margin() const { return (size_t(256) + size_) << 10; }

  /// An argument error that names the first thing on which the ranks differ.
  void requireSame(std::initializer_list<Shared> things) const;

  void reduce(int64_t *values, size_t count, MPI_Op op) const { reduce(values, count, MPI_INT64_T, op); }
  void reduce(uint64_t *values, size_t count, MPI_Op op) const { reduce(values, count, MPI_UINT64_T, op); }
  void reduce(double *values, size_t count, MPI_Op op) const { reduce(values, count, MPI_DOUBLE, op); }
  template <class T>
  T reduced(T value, MPI_Op op) const {
    reduce(&value, 1, op);
    return value;
  }
  bool any(bool mine) const { return reduced<int64_t>(mine, MPI_MAX); }
  bool all(bool mine) const { return !any(!mine); }

  /// Every rank's `mine`, in rank order.
  template <class T>
  std::vector<T> gather(const T &mine) const {
    std::vector<T> each = agree([&] { return std::vector<T>(size_); });
    gather(&mine, sizeof(T), each.data());
    return each;
  }

  /// Where each rank's share starts when `count` things per rank are numbered in rank order, and then the total.
  std::vector<int64_t> starts(int64_t count) const;
  static int ownerIn(const std::vector<int64_t> &starts, int64_t index);

  /// Sends messages only between the ranks that have items for each other.
  template <class T>
  ByRank<T> exchange(const ByRank<T> &outgoing) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::map<int, int64_t> counts;
    for (const auto &[rank, items] : outgoing) counts[rank] = items.size();
    counts = announce(counts);
    ByRank<T> incoming;
    std::vector<Message> sends, receives;
    agree([&] {
      for (const auto &[rank, items] : outgoing) sends.push_back({rank, const_cast<T *>(items.data()), items.size()});
      for (const auto &[rank, count] : counts) {
        requireLocalCount(count, "items in one message");
        incoming[rank].resize(count);
        receives.push_back({rank, incoming[rank].data(), size_t(count)});
      }
    });
    deliver(sends, receives, sizeof(T));
    return incoming;
  }

  /// The same where both ends know the counts.
  void deliver(const std::vector<Message> &sends, const std::vector<Message> &receives, size_t itemBytes) const;

 private:
  /// Memory that is held, but never touched.
  class Allocation {
   public:
    explicit Allocation(size_t bytes) : memory_(::operator new(bytes)) {}
    ~Allocation() { ::operator delete(memory_); }
    Allocation(const Allocation &) = delete;
    Allocation &operator=(const Allocation &) = delete;

   private:
    void *volatile memory_;  // so that no optimiser drops it
  };
  void settle(const std::function<void()> &work) const;
  void reduce(void *values, size_t count, MPI_Datatype type, MPI_Op op) const;
  void gather(const void *mine, size_t bytes, void *each) const;
  std::map<int, int64_t> announce(const std::map<int, int64_t> &outgoing) const;

  MPI_Comm comm_;
  int rank_ = 0, size_ = 1;
};

/// Lives while the ranks are in collectives that are not Kairos' own, such as those in Tpetra's constructors. These
/// cannot recover from a shortage of memory, so `bytes` are tried for first. Nor can they pass the Turn, so they begin
/// only once this call has leave to block on every rank: no rank's turn is then kept by a call that waits for others.
class Ranks::Blocking {
 public:
  explicit Blocking(const Ranks &ranks, size_t bytes = 0);
  ~Blocking();
  Blocking(const Blocking &) = delete;
  Blocking &operator=(const Blocking &) = delete;
};

/// Ranks on a communicator of their own. Making and ending it are collective.
class Duplicate : public Ranks {
 public:
  explicit Duplicate(MPI_Comm comm);
  ~Duplicate();
  Duplicate(const Duplicate &) = delete;
  Duplicate &operator=(const Duplicate &) = delete;
};

void atMpiFinalize(void (*action)());

/// This rank's place on its node.
struct NodeShare {
  int rank = 0, ranks = 1;
  int threads = 1;  ///< OMP_NUM_THREADS if it is set, or else this rank's share of the cores that it may run on
};

/// Collective the first time that it sees a communicator, which then keeps the answer.
NodeShare nodeShare(const Ranks &ranks);

}  // namespace Kairos::Details

#endif
