#include "cmd/handler/compression.h"

#include "base/file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

enum { CHUNK = 128 << 10 };

struct buffers {
    char in[CHUNK], out[CHUNK];
};

static bool pack(ZSTD_CCtx *zstd, struct buffers *buffers, int plain, int out, uint64_t limit,
                 struct error *error)
{
    for (uint64_t offset = 0, written = 0;; offset += CHUNK) {
        ssize_t size = file_read_at(plain, offset, buffers->in, CHUNK);
        if (size < 0)
            return error_set_errno(error, "cannot read the core");
        bool last = size < CHUNK;
        ZSTD_inBuffer input = {buffers->in, size, 0};
        for (size_t pending = 1; last ? pending : input.pos < input.size;) {
            ZSTD_outBuffer output = {buffers->out, CHUNK, 0};
            pending =
                ZSTD_compressStream2(zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_continue);
            if (ZSTD_isError(pending))
                return error_set(error, ERROR_IO, "zstd failed: %s", ZSTD_getErrorName(pending));
            if ((written += output.pos) > limit)
                return error_set(error, ERROR_LIMIT, "there is no room for a compressed copy");
            if (!file_write(out, buffers->out, output.pos))
                return error_set_errno(error, "cannot write the compressed core");
        }
        if (last)
            return true;
    }
}

bool compression_pack(int plain, int out, uint64_t limit, struct error *error)
{
    struct stat status;
    if (fstat(plain, &status) != 0)
        return error_set_errno(error, "cannot read the core");
    struct buffers *buffers = malloc(sizeof *buffers);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    if (zstd) {
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
        ZSTD_CCtx_setPledgedSrcSize(zstd, status.st_size);
    }
    bool done = buffers && zstd ? pack(zstd, buffers, plain, out, limit, error)
                                : error_set_no_memory(error);
    ZSTD_freeCCtx(zstd);
    free(buffers);
    return done;
}

struct sink {
    int fd;
    bool sparse;
    uint64_t size;
};

static bool sink_write(struct sink *sink, const void *bytes, size_t size, struct error *error)
{
    bool written = sink->sparse ? file_write_sparse_at(sink->fd, sink->size, bytes, size)
                                : file_write(sink->fd, bytes, size);
    sink->size += size;
    return written || error_set_errno(error, "cannot write the core");
}

/* `zstd` is NULL for a core that is plain already. */
static bool unpack(ZSTD_DCtx *zstd, struct buffers *buffers, int stored, struct sink *sink,
                   struct error *error)
{
    size_t wanted = zstd != NULL;
    for (ssize_t size; (size = file_read(stored, buffers->in, CHUNK));) {
        if (size < 0)
            return error_set_errno(error, "cannot read the stored core");
        if (!zstd && !sink_write(sink, buffers->in, size, error))
            return false;
        /* zstd keeps a frame's last byte unread until it has given out everything. */
        for (ZSTD_inBuffer input = {buffers->in, size, 0}; zstd && input.pos < input.size;) {
            ZSTD_outBuffer output = {buffers->out, CHUNK, 0};
            wanted = ZSTD_decompressStream(zstd, &output, &input);
            if (ZSTD_isError(wanted))
                return error_set(error, ERROR_FORMAT, "the stored core is damaged: %s",
                                 ZSTD_getErrorName(wanted));
            if (!sink_write(sink, buffers->out, output.pos, error))
                return false;
        }
    }
    if (wanted)
        return error_set(error, ERROR_FORMAT, "the stored core is damaged: it ends too early");
    return !sink->sparse || ftruncate(sink->fd, (off_t)sink->size) == 0 ||
           error_set_errno(error, "cannot write the core");
}

bool compression_unpack(int stored, bool compressed, int out, bool sparse, struct error *error)
{
    struct buffers *buffers = malloc(sizeof *buffers);
    ZSTD_DCtx *zstd = compressed ? ZSTD_createDCtx() : NULL;
    bool done = buffers && (zstd || !compressed)
                    ? unpack(zstd, buffers, stored, &(struct sink){out, sparse, 0}, error)
                    : error_set_no_memory(error);
    ZSTD_freeDCtx(zstd);
    free(buffers);
    return done;
}
