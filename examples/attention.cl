// Attention over n keys, with one query for each work-item. It spills at 8 waves per EU.
#define N 32
#define EACH(d) _Pragma("unroll") for (int d = 0; d < N; d++)

__attribute__((reqd_work_group_size(64, 1, 1), amdgpu_waves_per_eu(8)))
kernel void attention(global const float *queries, global const float *keys,
                      global const float *values, global float *out, int n) {
  int item = __builtin_amdgcn_workitem_id_x();
  float q[N], o[N], top = -1e30f, weight = 0;
  EACH(d) q[d] = queries[item * N + d];
  EACH(d) o[d] = 0;
  for (int j = 0; j < n; j++) {
    float score = 0;
    EACH(d) score += q[d] * keys[j * N + d];
    float higher = __builtin_fmaxf(top, score);
    float scale = __builtin_amdgcn_exp2f(top - higher);
    float p = __builtin_amdgcn_exp2f(score - higher);
    EACH(d) o[d] = o[d] * scale + p * values[j * N + d];
    weight = weight * scale + p;
    top = higher;
  }
  EACH(d) out[item * N + d] = o[d] / weight;
}
