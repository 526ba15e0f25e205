# The child of julia.py. It evaluates each line that it reads, and answers with one
# line: "ok" and the value, or "error" and the message.

using Mmap, Statistics

const MADV_HUGEPAGE = 14

"Copies a mapped file into huge pages, which the other contenders' data is in too."
function load(path, T, shape, steps)
    buffer = Array{T}(undef, shape)
    page = UInt(pointer(buffer)) & -UInt(Mmap.PAGESIZE)
    @ccall madvise(page::UInt, sizeof(buffer)::Csize_t, MADV_HUGEPAGE::Cint)::Cint
    open(file -> copyto!(buffer, mmap(file, Vector{T}, length(buffer))), path)
    all(isone, steps) && return buffer
    ranges = map((extent, step) -> step == 1 ? (:) : 1:step:extent, shape, steps)
    return view(buffer, ranges...)
end

"Writes the outputs one after another, and gives their element types."
function save(path, contender, operands, dims)
    slice = LinearIndices(map(dim -> size(operands[end], dim), dims))
    # Positions become NumPy's: from 0, and within the slice.
    plain(index::CartesianIndex) = slice[map(dim -> index[dim], dims)...] - 1
    plain(value) = value
    flat(output::AbstractArray) = vec(Array(map(plain, output)))
    flat(output) = [plain(output)]

    result = contender(operands...)
    outputs = map(flat, result isa Tuple ? result : (result,))
    open(file -> foreach(output -> write(file, output), outputs), path, "w")
    return join(map(eltype, outputs), " ")
end

function timecalls(contender::F, operands, calls) where {F}
    start = time_ns()
    for _ in 1:calls
        Base.donotdelete(@noinline contender(operands...))
    end
    return (time_ns() - start) / 1e9
end

for line in eachline(stdin)
    try
        println("ok ", eval(Meta.parse(line)))
    catch exception
        println("error ", first(split(sprint(showerror, exception), '\n')))
    end
    flush(stdout)
end
