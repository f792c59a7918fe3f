#include "settings.H"

#include "Enum.H"
#include "Switch.H"

namespace Foam
{
namespace sonopod
{

static wordList recordKeywords()
{
    return {"surface",        "c0",     "rho0", "p0", "U0",  "fMax",     "tolerance",
            "fieldTolerance", "fields", "p",    "U",  "rho", "freeField"};
}

static std::string joined(const wordList& words)
{
    std::string all;
    for (const word& next : words)
    {
        all += (all.empty() ? "" : " ") + static_cast<const std::string&>(next);
    }
    return all;
}

void allowKeywords(const dictionary& dict, const wordList& keywords)
{
    for (const entry& given : dict)
    {
        if (given.keyword()[0] != '_' && !keywords.found(given.keyword()))
        {
            throw failure(text("unknown keyword '", given.keyword(), "' in ", dict.dictName(),
                               ", line ", given.startLineNumber(),
                               ". The keywords are: ", joined(keywords)));
        }
    }
}

void requireEveryStep(const dictionary& dict)
{
    if (dict.getOrDefault<word>("executeControl", "timeStep") != "timeStep" ||
        dict.getOrDefault<scalar>("executeInterval", 1) > 1)
    {
        throw failure("executeControl or executeInterval would skip time steps, and the sound "
                      "would alias. Remove them, and lower fMax to keep less");
    }
}

static unsigned readFields(const dictionary& dict, const fieldNames& names)
{
    const wordList solverNames{names.p, names.U, names.rho};
    const wordList ownNames{"p", "U", "rho"};
    unsigned fields = 0;
    for (const word& name : dict.getOrDefault<wordList>("fields", ownNames))
    {
        const label field = max(ownNames.find(name), solverNames.find(name));
        if (field < 0)
        {
            throw failure(text("fields holds '", name, "'; it may hold p, U and rho"));
        }
        fields |= SONOPOD_BIT(field);
    }
    return fields;
}

static double readPositive(const dictionary& dict, const word& keyword, double fallback)
{
    if (!dict.found(keyword))
    {
        return fallback;
    }
    const double value = dict.get<double>(keyword);
    if (!(value > 0))
    {
        throw failure(text(keyword, " is ", value, "; it must be positive"));
    }
    return value;
}

recordSettings::recordSettings(const dictionary& dict)
    : surface(dict.subDict("surface")), medium(), core(sonopod_default_settings()),
      freeField(dict.getOrDefault<Switch>("freeField", false))
{
    names.p = dict.getOrDefault<word>("p", "p");
    names.U = dict.getOrDefault<word>("U", "U");
    names.rho = dict.getOrDefault<word>("rho", "rho");
    names.rhoRequired = dict.found("rho");

    medium.c0 = dict.get<double>("c0");
    medium.rho0 = dict.get<double>("rho0");
    medium.p0 = dict.get<double>("p0");
    const vector U0 = dict.getOrDefault<vector>("U0", Zero);
    std::copy_n(U0.v_, 3, medium.U0);
    require(sonopod_medium_validate(&medium));

    core.fmax = readPositive(dict, "fMax", 0);
    core.tolerance = readPositive(dict, "tolerance", core.tolerance);
    core.field_tolerance = readPositive(dict, "fieldTolerance", core.field_tolerance);
    core.fields = readFields(dict, names);
}

SHA1Digest recordSettings::digest(const dictionary& dict)
{
    dictionary part;
    for (const word& keyword : recordKeywords())
    {
        if (const entry* given = dict.findEntry(keyword))
        {
            part.add(*given);
        }
    }
    return part.digest();
}

runSettings::runSettings(const dictionary& dict)
    : observers(dict.subOrEmptyDict("observers", keyType::LITERAL, dict.found("observers")))
{
    wordList keywords = recordKeywords();
    keywords.append(wordList{"startTime", "timeEnd", "tables", "observers"});
    // OpenFOAM's own, for every function object.
    keywords.append(wordList{"type", "libs", "enabled", "log", "region", "errors", "timeStart",
                             "executeControl", "executeInterval", "writeControl", "writeInterval"});
    allowKeywords(dict, keywords);

    startTime = max(dict.getOrDefault<scalar>("startTime", -GREAT),
                    dict.getOrDefault<scalar>("timeStart", -GREAT));
    timeEnd = dict.getOrDefault<scalar>("timeEnd", GREAT);
    log = dict.getOrDefault<Switch>("log", true);

    const Enum<schedule> schedules{
        {schedule::none, "none"}, {schedule::end, "end"}, {schedule::writeTime, "writeTime"}};
    tables = dict.found("tables") ? schedules.get("tables", dict) : schedule::end;
}

}
}
