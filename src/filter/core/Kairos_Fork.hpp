// What a process may still do after fork(). It has copies of its parent's memory and locks, but only the one thread.
#ifndef KAIROS_FORK_HPP
#define KAIROS_FORK_HPP

namespace Kairos::Details {

/// How many of the wanted threads a call may start. OpenMP would wait for ever for those that stayed in a parent
/// process, so the child of one that has used threads gets one.
int threadsToStart(int wanted);

/// Says that this thread begins or ends its outermost call. A child that is forked meanwhile lacks the thread.
void noteCalling(bool begins) noexcept;

/// Why this process, being forked, cannot use Kairos at all; or null if it can.
const char *obstacleAfterFork() noexcept;

/// Throws if there is such an obstacle.
void requireUsableProcess();

}  // namespace Kairos::Details

#endif
