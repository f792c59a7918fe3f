// What holds while the solver is inside sonopod.
#pragma once

#include "core.H"

#include <cfenv>
#include <ctime>
#include <iomanip>
#include <map>

namespace Foam
{
namespace sonopod
{

// Makes OpenFOAM's errors exceptions, or not, while it lives.
class throwingErrors
{
    const bool error_, ioError_;

public:
    explicit throwingErrors(bool throwing)
        : error_(FatalError.throwExceptions(throwing)),
          ioError_(FatalIOError.throwExceptions(throwing))
    {
    }

    ~throwingErrors()
    {
        FatalError.throwExceptions(error_);
        FatalIOError.throwExceptions(ioError_);
    }
};

// A NaN must reach the recorder, which saves the record, and not end the run with SIGFPE.
class trapsHeld
{
    std::fenv_t environment_;

public:
    trapsHeld()
    {
        std::feholdexcept(&environment_);
    }

    ~trapsHeld()
    {
        std::fesetenv(&environment_);
    }
};

// The processor time that an entry has taken from the solver, up to now.
class stopwatch
{
    static std::clock_t& total(const word& name)
    {
        static std::map<word, std::clock_t> totals;
        return totals[name];
    }

    const word& name_;

public:
    explicit stopwatch(const word& name) : name_(name)
    {
        total(name_) -= std::clock();
    }

    ~stopwatch()
    {
        total(name_) += std::clock();
    }

    // While one runs for this name.
    static std::string reading(const word& name)
    {
        const double now = std::clock(), spent = total(name) + now;
        return text(std::setprecision(3), spent / CLOCKS_PER_SEC, " s, ", std::setprecision(2),
                    100 * spent / now, "% of the run's processor time");
    }
};

}
}
