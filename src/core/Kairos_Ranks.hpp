#ifndef KAIROS_RANKS_HPP
#define KAIROS_RANKS_HPP

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

#include "core/Kairos_Fault.hpp"

namespace Kairos::Details {

/// The collective operations that Kairos needs, on a communicator that somebody else owns.
class Ranks {
 public:
  /// Items to or from some of the ranks.
  template <class T>
  using Mail = std::map<int, std::vector<T>>;

  explicit Ranks(MPI_Comm comm);
  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// Runs `work`, which must not communicate. If it throws on any rank, all ranks throw the same Error. A margin of
  /// memory is held meanwhile and then given back, so that the small allocations up to the next agreement cannot fail
  /// on one rank alone.
  template <class Work>
  void agree(const Work &work) const {
    conclude([&] {
      const Ballast ballast(margin());
      work();
    });
  }

  /// Like agree, for work that must not fail for want of the margin, and may use it up.
  template <class Work>
  void conclude(const Work &work) const {
    settle(std::cref(work));  // as a std::function, a reference allocates nothing
  }

  /// A memory error unless every rank could allocate `bytes` beyond the margin. It comes first in a call, and before
  /// whatever allocates between its own messages, as Tpetra's constructors do: a failure in there would hang the
  /// others.
  void requireMemory(size_t bytes = 0) const {
    agree([&] { const Ballast ballast(bytes); });
  }

  size_t margin() const { return (size_t(256) + size_) << 10; }

  /// An argument error unless every rank gives the same `value`.
  void requireSame(const std::string &value, const char *what) const;

  void reduce(int64_t *values, size_t count, MPI_Op op) const { reduce(values, count, MPI_INT64_T, op); }
  void reduce(double *values, size_t count, MPI_Op op) const { reduce(values, count, MPI_DOUBLE, op); }
  template <class T>
  T reduced(T value, MPI_Op op) const {
    reduce(&value, 1, op);
    return value;
  }

  /// Every rank's `mine`, in rank order.
  template <class T>
  std::vector<T> gather(const T &mine) const {
    std::vector<T> all(size_);
    MPI_Allgather(&mine, sizeof(T), MPI_BYTE, all.data(), sizeof(T), MPI_BYTE, comm_);
    return all;
  }

  /// Where each rank's share starts when `count` things per rank are numbered in rank order, and then the total.
  std::vector<int64_t> starts(int64_t count) const;
  static int ownerIn(const std::vector<int64_t> &starts, int64_t index);

  /// Delivers mail with messages only between the ranks that have some for each other.
  template <class T>
  Mail<T> exchange(const Mail<T> &outgoing) const {
    static_assert(std::is_trivially_copyable_v<T>);
    std::map<int, int64_t> counts;
    for (const auto &[rank, items] : outgoing) counts[rank] = items.size();
    counts = announce(counts);
    Mail<T> incoming;
    std::vector<Parcel> sends, receives;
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

 private:
  /// Memory that is held, but never touched.
  class Ballast {
   public:
    explicit Ballast(size_t bytes) : memory_(::operator new(bytes)) {}
    ~Ballast() { ::operator delete(memory_); }
    Ballast(const Ballast &) = delete;
    Ballast &operator=(const Ballast &) = delete;

   private:
    void *volatile memory_;  // so that no optimiser drops it
  };
  struct Parcel {
    int rank;
    void *items;
    size_t count;
  };
  void settle(const std::function<void()> &work) const;
  void reduce(void *values, size_t count, MPI_Datatype type, MPI_Op op) const;
  std::map<int, int64_t> announce(const std::map<int, int64_t> &outgoing) const;
  void deliver(const std::vector<Parcel> &sends, const std::vector<Parcel> &receives, size_t itemBytes) const;

  MPI_Comm comm_;
  int rank_ = 0, size_ = 1;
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
