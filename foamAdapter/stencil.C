#include "stencil.H"

#include "functionObject.H"

namespace Foam
{
namespace sonopod
{

sourceNumbering::sourceNumbering(const fvMesh& mesh)
    : globalIndex(mesh.nCells() + mesh.nBoundaryFaces()), mesh_(mesh)
{
}

label sourceNumbering::cell(label celli) const
{
    return toGlobal(celli);
}

label sourceNumbering::face(label facei) const
{
    return toGlobal(mesh_.nCells() + facei - mesh_.nInternalFaces());
}

labelPair sourceNumbering::place(label source) const
{
    const label local = toLocal(source);
    if (local < mesh_.nCells())
    {
        return {-1, local};
    }
    const label facei = local - mesh_.nCells() + mesh_.nInternalFaces();
    const label patchi = mesh_.boundaryMesh().whichPatch(facei);
    return {patchi, facei - mesh_.boundaryMesh()[patchi].start()};
}

// The postProcess utility loads only the fields that its command line names.
template <class Field>
static tmp<Field> findField(const fvMesh& mesh, const word& name, bool required)
{
    if (const Field* field = mesh.findObject<Field>(name))
    {
        return *field;
    }
    IOobject file(name, mesh.time().timeName(), mesh, IOobject::MUST_READ, IOobject::NO_WRITE,
                  false);
    if (functionObject::postProcess && file.typeHeaderOk<Field>(true))
    {
        return tmp<Field>::New(file, mesh);
    }
    if (required)
    {
        throw failure(text("there is no ", Field::typeName, " '", name, "' at time ",
                           mesh.time().timeName(),
                           ". The keywords p, U and rho give the solver's names for its fields"));
    }
    return tmp<Field>();
}

solverFields::solverFields(const fvMesh& mesh, const recordSettings& settings)
    : medium_(settings.medium), p_(findField<volScalarField>(mesh, settings.names.p, true)),
      rho_(findField<volScalarField>(mesh, settings.names.rho, settings.names.rhoRequired)),
      U_(findField<volVectorField>(mesh, settings.names.U, true)),
      kinematic_(p_().dimensions() == dimPressure / dimDensity)
{
    const auto requireKind = [](bool right, const word& name, const char* kind)
    {
        if (!right)
        {
            throw failure(text("the field '", name, "' lacks the dimensions of a ", kind));
        }
    };
    requireKind(kinematic_ || p_().dimensions() == dimPressure, p_().name(), "pressure");
    requireKind(U_().dimensions() == dimVelocity, U_().name(), "velocity");
    requireKind(!rho_.valid() || rho_().dimensions() == dimDensity, settings.names.rho, "density");
}

bool solverFields::kinematic() const
{
    return kinematic_;
}

const volVectorField& solverFields::U() const
{
    return U_();
}

template <class Field>
static typename Field::value_type valueAt(const Field& field, const labelPair& place)
{
    return place.first() < 0 ? field[place.second()]
                             : field.boundaryField()[place.first()][place.second()];
}

solverFields::state solverFields::at(const labelPair& place) const
{
    double p = valueAt(p_(), place), rho = medium_.rho0;
    if (kinematic_)
    {
        p = medium_.p0 + medium_.rho0 * p;
    }
    else
    {
        rho = rho_.valid() ? valueAt(rho_(), place)
                           : rho + (p - medium_.p0) / (medium_.c0 * medium_.c0);
    }
    const vector U = valueAt(U_(), place);
    return {p, rho, U.x(), U.y(), U.z()};
}

static Map<weightedSources> bringRows(label faces, const Map<weightedSources>& rows,
                                      const labelUList& pushed)
{
    const labelList pusher = holders(faces, pushed);
    List<Map<weightedSources>> outgoing(Pstream::nProcs());
    forAllConstIters(rows, row)
    {
        outgoing[pusher[row.key()]].insert(row.key(), row.val());
    }
    Map<weightedSources> mine;
    for (const Map<weightedSources>& incoming : exchange(outgoing))
    {
        mine += incoming;
    }
    return mine;
}

// Sets up the transport, and returns the sources in the order that it delivers them.
labelList stencil::chooseSources(const fvMesh& mesh, const Map<weightedSources>& rows)
{
    labelHashSet used;
    for (const weightedSources& row : rows)
    {
        used.insert(row.toc());
    }
    const labelList sources = used.sortedToc();

    const sourceNumbering numbers(mesh);
    List<DynamicList<label>> wanted(Pstream::nProcs());
    for (const label source : sources)
    {
        wanted[numbers.whichProcID(source)].append(source);
    }
    const List<DynamicList<label>> asked = exchange(wanted);

    labelListList send(Pstream::nProcs()), receive(Pstream::nProcs());
    DynamicList<labelPair> sent;
    label received = 0;
    forAll(asked, rank)
    {
        send[rank] = identity(asked[rank].size(), sent.size());
        for (const label source : asked[rank])
        {
            sent.append(numbers.place(source));
        }
        receive[rank] = identity(wanted[rank].size(), received);
        received += wanted[rank].size();
    }
    sent_.transfer(sent);
    transport_.reset(new mapDistributeBase(received, std::move(send), std::move(receive)));
    return sources;
}

stencil::stencil(const fvMesh& mesh, label faces, const Map<weightedSources>& rows,
                 const labelUList& pushed)
{
    const Map<weightedSources> mine = bringRows(faces, rows, pushed);
    const labelList sources = chooseSources(mesh, mine);
    for (const label facei : pushed)
    {
        // The weights must sum to 1 in double precision: the signal may be 1e-8 of the pressure.
        const weightedSources& row = mine[facei];
        double total = 0;
        for (const scalar weight : row)
        {
            total += weight;
        }
        for (const label source : row.sortedToc())
        {
            columns_.push_back(findSortedIndex(sources, source));
            weights_.push_back(row[source] / total);
        }
        offsets_.push_back(columns_.size());
    }
}

stencil::sample stencil::interpolate(const solverFields& fields) const
{
    List<solverFields::state> states(sent_.size());
    forAll(sent_, i)
    {
        states[i] = fields.at(sent_[i]);
    }
    if (Pstream::parRun())
    {
        mapDistributeBase::distribute(Pstream::commsTypes::nonBlocking, List<labelPair>(),
                                      transport_->constructSize(), transport_->subMap(), false,
                                      transport_->constructMap(), false, states, noOp());
    }

    const size_t faces = offsets_.size() - 1;
    sample values{std::vector<double>(faces), std::vector<double>(faces),
                  std::vector<double>(3 * faces)};
    for (size_t facei = 0; facei < faces; ++facei)
    {
        double sum[5] = {0};
        for (size_t entry = offsets_[facei]; entry < offsets_[facei + 1]; ++entry)
        {
            const double* state = states[columns_[entry]].cdata();
#pragma GCC unroll 5
            for (int k = 0; k < 5; ++k)
            {
                sum[k] += weights_[entry] * state[k];
            }
        }
        values.p[facei] = sum[0];
        values.rho[facei] = sum[1];
        std::copy_n(sum + 2, 3, &values.U[3 * facei]);
    }
    return values;
}

}
}
